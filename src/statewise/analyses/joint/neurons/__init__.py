"""Do neurons tell the behavioural state?"""
