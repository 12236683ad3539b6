"""What is asked of the fits. Each question is a folder, with a summary and its figure."""
