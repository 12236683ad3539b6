"""Do the states change across days?"""
