"""The vector instructions beneath the recursion."""
