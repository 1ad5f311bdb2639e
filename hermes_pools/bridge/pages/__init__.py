"""The pages that agents load from a repository: writing them, and taking in what people change there."""
