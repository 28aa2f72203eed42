"""Corpora that are made from another corpus."""
