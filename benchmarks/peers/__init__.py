"""The same work, as a good user of each library would write it."""
