"""The only code that imports Hermes: middleware, request shapes, the banner and /pools."""
