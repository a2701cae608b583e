"""The models of new physics that an analysis can test."""
