"""Do response times help?"""
