"""The candidates for a box and their evidence, one module a cue."""
