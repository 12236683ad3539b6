"""How do the neurons respond to events, and does the model capture it?"""
