"""Recipes, trainers and caches."""
