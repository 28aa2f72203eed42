"""Who and what a tagged file mentions: the counts, and their page."""
