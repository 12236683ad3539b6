"""Does the animal have states at all?"""
