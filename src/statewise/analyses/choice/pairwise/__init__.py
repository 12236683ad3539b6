"""Does a transition depend on its origin?"""
