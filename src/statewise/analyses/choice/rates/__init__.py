"""How fast do the subjects learn and forget?"""
