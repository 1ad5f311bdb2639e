"""Finding the global entries that belong to one project."""
