"""The families of taggers, and their training on every fold."""
