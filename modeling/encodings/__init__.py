"""From a post's tokens and the types' queries to word states."""
