"""What was excluded, and how did the fits go?"""
