"""What an agent other than Hermes is given and can do in a folder."""
