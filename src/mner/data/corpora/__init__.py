"""Corpus builders, one file a format."""
