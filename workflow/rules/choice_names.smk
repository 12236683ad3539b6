# The choice study's grid, and the names of its files.
#
# A fit's file is named after its K and its transitions: `fixed`, `tau-4`, or `driven` where no
# covariate uses τ. A fit depends on no other point of the grid, so adding one reruns no other.

import hashlib

from statewise.choice.covariates.sets import inputs_of_sets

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

SELECTION = summary_file("selection")
CONTEST = f"{OUT}/contest.nc"
CONTEST_TRANSITIONS = f"tau-{CHOICE.contest_tau:.12g}" if TAU_GRID else TRANSITIONS
COMPILED = f"{OUT}/designs/kernels_compiled"
PRIOR_SEARCH = [summary_file("prior_search")] if CHOICE.prior_sds else []
SCORES = [SELECTION, summary_file("subject_scores"), *PRIOR_SEARCH]

HAS_INPUTS = TRANSITIONS != "fixed" and K != 1
SYNTHETIC_SETS = {"driven": TRANSITIONS, "fixed": "fixed"} if HAS_INPUTS else {"fixed": "fixed"}

# The figures for each K in `also_show` end in `_K5` and so on, as does the summary behind them.
ALSO_SHOWN = {f"_K{k}": k for k in sorted(CHOICE.also_show) if k != K}

# A covariate set's file is named by a digest of its inputs, so no other set or new name refits it.
COVARIATE_SETS = {
    hashlib.sha256(inputs.model_dump_json().encode()).hexdigest()[:12]: inputs.plain()
    for inputs in inputs_of_sets(CHOICE, CHOICE.covariate_sets).values()
}
# Whether the study has columns that no design of the grid reads.
CHECKS_COVARIATES = bool(COVARIATE_SETS or CHOICE.response_time or CHOICE.signals)


wildcard_constraints:
    n_states=r"\d+",
    piece=r"\d+",
    pieces=r"\d+",
    transitions=r"fixed|driven|tau-[\d.e+]+",


def design_file(transitions=TRANSITIONS):
    return f"{OUT}/designs/{transitions}.nc"


def pooled_file(n_states=K, transitions=TRANSITIONS):
    """One state has no transitions, so it is fitted only once."""
    return f"{OUT}/pooled/K{n_states}_{'fixed' if str(n_states) == '1' else transitions}.nc"


def subjects_file(n_states=K, transitions=TRANSITIONS):
    return pooled_file(n_states, transitions).replace(f"{OUT}/pooled/", f"{OUT}/subjects/")


def simpler_fits(wildcards):
    """Those with fixed transitions, from which the input-driven ones also start."""
    return [] if wildcards.transitions == "fixed" else pooled_file(wildcards.n_states, "fixed")


def pieces_of(stage, count):
    """The files of the jobs that share a stage, whose own job then only joins them."""
    return [f"{OUT}/pieces/{stage}/{n + 1}_of_{count}.nc" for n in range(count) if count > 1]


def pooled_pieces(wildcards):
    count = PIECES.of_pooled_fits(int(wildcards.n_states))
    return pieces_of(f"pooled_K{wildcards.n_states}_{wildcards.transitions}", count)


def subjects_pieces(wildcards):
    count = PIECES.of_subject_fits(int(wildcards.n_states))
    return pieces_of(f"subjects_K{wildcards.n_states}_{wildcards.transitions}", count)


def own_states_pieces():
    return pieces_of("own_states", PIECES.of_subject_fits(STATE_GRID[-1] if K == "auto" else K))


def is_judged(wildcards):
    """Asking whether a subject's states are the cohort's is slow, so only the reported fits do."""
    return K != "auto" and subjects_file(**wildcards) == subjects_file()


def fixed_fits():
    """The fits with fixed transitions that the reported ones are compared with."""
    return [pooled_file(K, "fixed"), subjects_file(K, "fixed")] if HAS_INPUTS else []


def behaviour_fits():
    """For each summary of behaviour: the fits that it describes, and those that it compares."""
    reported = [pooled_file(), subjects_file(), f"{OUT}/states.nc"]
    fits = {"behaviour": [reported, fixed_fits()]}
    for ending, k in ALSO_SHOWN.items():
        fits[f"behaviour{ending}"] = [[pooled_file(k), subjects_file(k)], []]
    return fits


def behaviour_figures():
    """For each job that draws the paper's figures: their names, and the ending of their files."""
    compared = ["fixed_transitions"] if HAS_INPUTS else []
    jobs = {
        "draw_choice_models": (["figure_1", "figure_2", "figure_3", "figure_4"], ""),
        "draw_choice_states": (["figure_5", "figure_6", "figure_7", *compared], ""),
    }
    for ending in ALSO_SHOWN:
        jobs[f"draw_choice{ending}"] = [f"figure_{n}" for n in range(2, 8)], ending
    return jobs


def example_file(behaviour):
    """What replaces part of a summary of behaviour, if the user names the example subject."""
    return summary_file(f"{behaviour}_example")


def looks_to_check():
    """For each job that checks names in `figures`: its inputs. Most studies need none."""
    checks = {}
    if LOOKS.example_subject or LOOKS.level_colours or any("[" in key for key in LOOKS.labels):
        checks["data_names"] = {"trials": f"{OUT}/trials.nc", "design": design_file(DRIVEN_GRID[0])}
    if LOOKS.state_names or LOOKS.state_colours:
        checks["state_names"] = {"pooled": pooled_file()}
    return checks


def preferred_copies():
    """For each job that makes files named `auto`: each file's candidates, as [K, τ, file].

    The one that the selection chose is copied. None suits any K or τ.
    """
    copies = {}
    if TRANSITIONS == "tau-auto":
        taus = list(zip(CHOICE.tau_grid, TAU_GRID))
        files = {design_file(): [[None, tau, design_file(label)] for tau, label in taus]}
        for k in STATE_GRID[1:]:
            files[pooled_file(k)] = [[None, tau, pooled_file(k, label)] for tau, label in taus]
        copies["copy_preferred_tau"] = files
    if K == "auto":
        copies["copy_preferred_states"] = {
            pooled_file("auto", label): [[k, None, pooled_file(k, label)] for k in STATE_GRID]
            for label in (TRANSITIONS, "fixed")
        }
    return copies


def choice_results():
    """The files of what a question may need. analyses/choice/readers.py reads them."""
    return {
        "trials": f"{OUT}/trials.nc",
        "block": f"{OUT}/trials.nc",
        "condition": f"{OUT}/trials.nc",
        "design": design_file(),
        "pooled": pooled_file(),
        "subjects": subjects_file(),
        "states": f"{OUT}/states.nc",
        "contest": CONTEST if CHOICE.verdict else None,
        "pooled_grid": [pooled_file(k) for k in STATE_GRID],
        "set_fits": [f"{OUT}/pooled/set_{digest}.nc" for digest in COVARIATE_SETS],
        "synthetic": [f"{OUT}/synthetic/{truth}.nc" for truth in SYNTHETIC_SETS],
    }


def fit_settings(n_starts):
    """`ChoiceGLMHMM`'s arguments but for K, with the number of folds."""
    return {
        "model": CHOICE.model_options(n_starts, STUDY.seed),
        "folds": CHOICE.folds,
        "seed": STUDY.seed,
    }


def fit_priority(wildcards, least):
    """A fit's priority: those with more states take longer, so they start first."""
    return least + min(int(wildcards.n_states), 9) if wildcards.n_states != "auto" else least


def declared_inputs(wildcards):
    driven = wildcards.transitions != "fixed"
    return CHOICE.only_inputs(transitions=driven, response_time=False).plain()
