"""How well is the signal detected in each state?"""
