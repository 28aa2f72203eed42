"""The pipeline, its options and its backends."""
