"""Gives names their places in a picture: cues, their declared features, and assignment."""
