"""Sizes past which a choice model is refused. Each lies far above real use."""

MAX_STATES = 50
MAX_CHOICES = 100
MAX_COVARIATES = 500  # in each of the choice, the transitions and the response time
MAX_PARAMETERS = 10_000  # the optimiser holds a square matrix of this size
MAX_DRIFTING = 50  # covariates; a trial costs the square of their number
MAX_LAG = 1_000
MAX_OPERATIONS = 50_000  # for one trial's covariates; a lag of n takes n
MAX_STARTS = 10_000
MAX_MAGNITUDE = 1e100  # of a covariate: its square must still be a number
