"""Training a reader for any type that is named."""
