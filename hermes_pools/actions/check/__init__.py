"""`check`: ask git which entries name something that is gone, and correct those where it was renamed."""
