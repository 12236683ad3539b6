"""What are the neural states like?"""
