"""From a text to words, tokens and windows."""
