"""The findings table and the HTML report."""
