"""The files that the bridge keeps in a repository: reading and rendering them."""
