"""What is written from the results: exports, figures and the report."""
