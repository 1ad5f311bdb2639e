"""The adapter for Hermes' dashboard: the API of the Pools tab. The page itself is in page/."""
