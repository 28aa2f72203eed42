"""The evidence for a box, one module a cue."""
