"""Carries memory through git. Start at sync.py: it fetches, plans (planning.py), commits and pushes."""
