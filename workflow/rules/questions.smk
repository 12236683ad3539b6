# The pair of rules that runs every question in analyses/questions.py: summarise, then draw.

for name, questions in questions_by_rule().items():
    block = block_of(questions[0].model)
    readers = f"statewise.analyses.{questions[0].model}.readers"

    rule:
        name:
            name
        input:
            **needed_files(questions),
        output:
            **{question.name: summary_file(question.name) for question in questions},
        log:
            f"{OUT}/logs/{name}.log",
        priority: 15
        conda:
            ENVIRONMENT
        threads: FIT_THREADS if any("n_jobs" in question.needs for question in questions) else 1
        params:
            code=code(
                "questions/summarise.py", readers, *(f"{q.package}.summary" for q in questions)
            ),
            readers=readers,
            questions=verbatim(calls_of(questions, block)),
        script:
            "../scripts/questions/summarise.py"


# Tables have a job of their own, so that a new name for a state repeats no summary.
for question in [one for one in asked() if one.writer]:
    readers = f"statewise.analyses.{question.model}.readers"

    rule:
        name:
            f"{question.name}_tables"
        input:
            **needed_files([question]),
        output:
            [f"{OUT}/{file}" for file in question.files],
        log:
            f"{OUT}/logs/{question.name}_tables.log",
        conda:
            ENVIRONMENT
        params:
            code=code("questions/write.py", readers, question.writer.partition(":")[0]),
            readers=readers,
            writer=question.writer,
            folder=verbatim(OUT),
            state_names=verbatim(
                LOOKS.spike_state_names if question.model == "spikes" else LOOKS.state_names
            ),
        script:
            "../scripts/questions/write.py"


# One job draws all of a model's questions, since it takes longer to start than to draw one.
for model, name, category in [
    ("choice", "question_figures", "Questions"),
    ("spikes", "spike_figures", "Spikes"),
    ("joint", "joint_figures", "Choices and spikes"),
]:
    modules = {question.name: f"{question.package}.figure" for question in asked(model)}
    if modules:

        rule:
            name:
                name
            input:
                **{question: summary_file(question) for question in modules},
            output:
                **{question: figure_files(question, category) for question in modules},
            log:
                f"{OUT}/logs/{name}.log",
            conda:
                ENVIRONMENT
            params:
                code=code("questions/draw.py", *modules.values()),
                questions=modules,
                looks=verbatim(LOOKS.plain()),
            script:
                "../scripts/questions/draw.py"


if STUDY.neurons:

    rule check_neurons:
        """A window or trials that do not suit a recording stop the run now, not after the fits."""
        input:
            trials=f"{OUT}/trials.nc",
            designs=joint_results()["spike_designs"],
        output:
            touch(f"{SPIKE_FITS}/neurons_checked"),
        log:
            f"{OUT}/logs/check_neurons.log",
        priority: CHECKS_FIRST
        conda:
            ENVIRONMENT
        params:
            code=code("questions/check_neurons.py"),
            neurons=verbatim(STUDY.neurons.plain()),
        script:
            "../scripts/questions/check_neurons.py"
