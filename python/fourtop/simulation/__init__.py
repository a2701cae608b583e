"""From a process name to Delphes trees, with MadGraph, Pythia 8 and Delphes."""
