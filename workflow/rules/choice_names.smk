"""The choice study's grid, and the names of its files.

A fit's file is named after its K and its transitions: `fixed`, `tau-4`, or `driven` where no
covariate uses τ. A fit depends on no other point of the grid, so adding one reruns no other.
"""

CHOICE = STUDY.choice
STATE_GRID = CHOICE.state_grid
TAU_GRID = [f"tau-{tau:.12g}" for tau in CHOICE.tau_grid]
DRIVEN_GRID = TAU_GRID or ["driven" if CHOICE.transition_inputs else "fixed"]

# The reported model. Files named `auto` are copies of those that cross-validation prefers.
K = CHOICE.n_states
if len(DRIVEN_GRID) == 1:
    TRANSITIONS = DRIVEN_GRID[0]
else:
    TRANSITIONS = "tau-auto" if CHOICE.tau == "auto" else f"tau-{CHOICE.tau:.12g}"

SELECTION = f"{OUT}/summaries/selection.nc"
COMPILED = f"{OUT}/designs/kernels_compiled"
CORES = workflow.resource_settings.cores or 1
FIT_THREADS = max(1, CORES // 4)  # jobs scale better than threads


wildcard_constraints:
    n_states=r"\d+",
    transitions=r"fixed|driven|tau-[\d.e+]+",


def design_file(transitions=TRANSITIONS):
    return f"{OUT}/designs/{transitions}.nc"


def pooled_file(n_states=K, transitions=TRANSITIONS):
    """One state has no transitions, so it is fitted only once."""
    return f"{OUT}/pooled/K{n_states}_{'fixed' if str(n_states) == '1' else transitions}.nc"


def subjects_file(n_states=K, transitions=TRANSITIONS):
    return pooled_file(n_states, transitions).replace(f"{OUT}/pooled/", f"{OUT}/subjects/")


def fit_settings(n_starts):
    """`ChoiceGLMHMM`'s arguments but for K, with the number of folds."""
    return {"model": CHOICE.model_options(n_starts, STUDY.seed), "folds": CHOICE.folds, "seed": STUDY.seed}


def declared_inputs(wildcards):
    return CHOICE.only_inputs(transitions=wildcards.transitions != "fixed", response_time=False).plain()
