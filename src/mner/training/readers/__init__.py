"""Training a reader."""
