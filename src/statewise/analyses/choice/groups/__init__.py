"""Do groups of subjects differ?"""
