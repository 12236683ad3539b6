"""Would the procedure find the truth?"""
