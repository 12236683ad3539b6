"""Are the states needed?"""
