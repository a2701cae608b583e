"""From Delphes trees to four-top SMEFT limits, with a hypergraph neural network."""
