"""What a reviewer asks of a fitted choice model. Each answer is a summary with its findings."""
