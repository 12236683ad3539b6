"""The contest between hidden states and the best account of the choices without them."""
