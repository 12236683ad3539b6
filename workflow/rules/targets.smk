# What the study asks and makes, in the order of findings.csv and of the report.

from statewise.analyses.questions import QUESTIONS
from statewise.errors import suggest
from statewise.report.tables.names import table_files

TABLE_FILES = table_files(choices=bool(STUDY.choice), spikes=bool(STUDY.spikes))


def block_of(model):
    """The settings that the questions about a model see."""
    spikes = None if STUDY.recordings else STUDY.spikes
    return {"choice": STUDY.choice, "spikes": spikes, "joint": STUDY}[model]


def joint_results():
    """The files of what a question about both may need. analyses/joint/readers.py reads them."""
    files = {}
    for need in ("design", "model"):
        many = STUDY.recordings
        files[f"spike_{need}s"] = (
            of_each_recording(f"{need}.nc") if many else [spike_results()[need]]
        )
    return choice_results() | files


def asked(model=None):
    """The questions that the study switches on, about one model or about any.

    Those that are asked of each of many recordings are in many_recordings.smk.
    """
    possible = [one for one in QUESTIONS if block_of(one.model) and model in (None, one.model)]
    return [one for one in possible if one.when(block_of(one.model))]


def questions_by_rule():
    rules = {}
    for question in asked():
        rules.setdefault(question.rule or f"summarise_{question.name}", []).append(question)
    return rules


def calls_of(questions, block):
    """What pipeline/asking.py takes."""
    return {q.name: [f"{q.package}.summary", q.needs, q.settings(block)] for q in questions}


def writers_of(questions):
    return {question.writer: question.needs for question in questions if question.writer}


def called_by(questions):
    """The modules that `calls_of` and `writers_of` name."""
    writers = [writer.partition(":")[0] for writer in writers_of(questions)]
    return [f"{question.package}.summary" for question in questions] + writers


def needed_files(questions):
    """The files of each stored result that some questions about one model need."""
    if questions[0].model == "joint":
        stored = joint_results()
    else:
        stored = choice_results() if questions[0].model == "choice" else spike_results()
    needs = [need for question in questions for need in question.needs if need != "n_jobs"]
    for need in set(needs) - set(stored):
        sys.exit(f"In analyses/questions.py: no result is called {need!r}. {suggest(need, stored)}")
    return {need: stored[need] for need in needs if stored[need] is not None}


def summaries():
    """The datasets that carry findings."""
    of_choices = [*SCORES, summary_file("behaviour")] if STUDY.choice else []
    files = of_choices + [summary_file(question.name) for question in asked()]
    files += [summary_file(ACROSS)] if STUDY.recordings else []
    return sorted(files, key=lambda file: file != summary_file("verdict"))


def figure_names():
    names = []
    if STUDY.choice:
        for figures, ending in behaviour_figures().values():
            names += [figure + ending for figure in figures]
    names += [question.name for question in asked()]
    names += [ACROSS, *EXAMPLES] if STUDY.recordings else []
    return sorted(names, key=lambda name: name != "verdict")  # it says how to read the rest


def sections():
    """The report moves its appendices to the end, so the record of the fits is their first."""
    record = ["exclusions", "fits"] if STUDY.choice else []
    return [section_file(name) for name in record + figure_names()]


def targets():
    """What a run of the whole study makes."""
    files = ["findings.csv", "report.html", *TABLE_FILES]
    files += [file for question in asked() for file in question.files]
    if STUDY.choice:
        files += ["model.nc", "trials.csv", "trials.parquet"]
        files += ["designs/covariates_checked"] if CHECKS_COVARIATES else []
        files += [f"designs/{what}_checked" for what in looks_to_check()]
    if STUDY.recordings:
        files += ["recordings.csv"]
    elif STUDY.spikes:
        files += ["spikes/figures_checked"]
    files += ["spikes/neurons_checked"] if STUDY.neurons else []
    drawn = [name for name in figure_names() if not is_blank(name)]
    pictures = [file for name in drawn for file in picture_files(name)]
    return [f"{OUT}/{file}" for file in files] + pictures
