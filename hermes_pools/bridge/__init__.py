"""Carries memory through git. Start at sync.py; the folders are the steps of a sync."""
