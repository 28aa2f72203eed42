"""Training a grounder."""
