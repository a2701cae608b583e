"""The results as typed records."""
