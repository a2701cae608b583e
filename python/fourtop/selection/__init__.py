"""Delphes trees to events files, and events files to normalised samples."""
