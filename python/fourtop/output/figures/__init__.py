"""The objects of histograms.root, from which the macros draw."""
