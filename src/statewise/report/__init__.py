"""What a study ends with: its report, its findings and its tables."""
