"""Tiny models, invented corpora and loopback servers for the tests."""
