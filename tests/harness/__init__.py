"""A throwaway machine with a real Hermes, real git and a scripted model. The demo and the benchmarks use it too."""
