"""Templates, the RooFit likelihood and its intervals. Needs no torch."""
