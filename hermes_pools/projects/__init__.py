"""Which project a folder, a session or a text belongs to, and why."""
