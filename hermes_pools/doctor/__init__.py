"""Every health check. checks.py lists them."""
