"""Learning from past conversations: which ones are a project's, the pages that a model reads, and what it saves."""
