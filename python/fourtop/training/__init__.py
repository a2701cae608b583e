"""Cross-fitted training and scoring. Needs no ROOT."""
