"""What does a condition that changes within each subject, such as a drug or a laser, do?"""
