"""Recipes, trainers, metrics and caches."""
