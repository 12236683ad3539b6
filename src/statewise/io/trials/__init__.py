"""From users' files to `Trials`, and from fitted states back to their rows."""
