"""Draws posts with their entities and boxes."""
