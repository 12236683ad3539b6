"""What does each part of the fitting method do?"""
