"""What an analysis file may ask of the generators: processes, weights, detectors and cards."""
