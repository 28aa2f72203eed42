"""Gives entities their boxes."""
