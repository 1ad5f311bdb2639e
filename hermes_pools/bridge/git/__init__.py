"""Running git: fetching, committing and pushing without disturbing the user's work."""
