"""Files, locks, documents and their migrations, text, errors and other programs. Nothing here knows of pools."""
