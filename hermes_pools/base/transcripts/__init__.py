"""Reading the conversations that Hermes and the other agents have stored. Each program has one reader.

A reader is a function `transcripts(place)`, which lists what the program keeps there. It only reads.
"""
