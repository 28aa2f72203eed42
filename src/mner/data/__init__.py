"""Corpora, and files of posts and results."""
