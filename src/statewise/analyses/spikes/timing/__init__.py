"""When in a trial do the neural states occur, and how do their kernels differ?"""
