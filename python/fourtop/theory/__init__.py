"""How rates depend on the Wilson coefficients. NumPy only."""
