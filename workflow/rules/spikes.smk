"""The spike model: from a recording to its summaries."""
