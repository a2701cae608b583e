"""Limits on coefficients in which rates are polynomials."""
