"""Metrics, scoring, error reports and analyses."""
