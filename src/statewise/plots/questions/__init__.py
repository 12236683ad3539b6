"""One figure a question. Each `draw` takes the stored summary, and describes what it drew."""
