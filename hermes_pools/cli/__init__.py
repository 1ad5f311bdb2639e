"""The adapter for the command line. commands.py lists the commands; the other modules call an action and print."""
