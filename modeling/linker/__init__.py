"""From the evidence for a box to its probability."""
