"""Training recipes, installed with the package."""
