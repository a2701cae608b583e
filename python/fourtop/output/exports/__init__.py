"""The likelihood and the results, in the formats of other programs."""
