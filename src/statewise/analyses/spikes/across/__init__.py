"""What many recordings say together, with animals or sessions as the samples."""
