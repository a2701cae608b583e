"""The papers' other networks, in plain PyTorch. Each takes a `Cloud` and gives a logit an event."""
