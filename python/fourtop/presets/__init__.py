"""The physics that fourtop knows by name: coefficients, processes, detectors and conventions."""
