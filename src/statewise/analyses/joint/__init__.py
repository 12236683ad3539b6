"""What is asked of choices and spikes together."""
