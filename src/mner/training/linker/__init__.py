"""Training a linker."""
