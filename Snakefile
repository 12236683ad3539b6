# The workflow is in workflow/Snakefile. A plain `include:` would lose its default target.
workflow.include("workflow/Snakefile", overwrite_default_target=True)
