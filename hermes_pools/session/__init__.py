"""What a model's session reaches, what it is given, and its memory tool. The same for Hermes and other agents."""
