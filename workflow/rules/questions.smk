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
            [f"{OUT}/{file}" for question in questions for file in question.files],
            **{question.name: summary_file(question.name) for question in questions},
        log:
            f"{OUT}/logs/{name}.log",
        priority: 15
        conda:
            ENVIRONMENT
        threads: FIT_THREADS if any("n_jobs" in question.needs for question in questions) else 1
        params:
            code=code("questions/summarise.py", readers, *called_by(questions)),
            readers=readers,
            questions=verbatim(calls_of(questions, block)),
            writers=writers_of(questions),
            folder=verbatim(OUT),
        script:
            "../scripts/questions/summarise.py"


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
            script:
                "../scripts/questions/draw.py"
