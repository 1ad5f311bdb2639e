"""Markers, registered folders and repository identity: which project, and why."""
