"""The files of a run: their names, their versions and their stamps."""
