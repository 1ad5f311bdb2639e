"""`connect`: our server and hooks in the settings of other coding agents."""
