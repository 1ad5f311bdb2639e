"""Deciding which texts must not leave this machine."""
