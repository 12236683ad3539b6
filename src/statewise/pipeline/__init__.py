"""The command, the study's schema, and what the workflow's jobs run inside."""
