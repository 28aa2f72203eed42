"""The weights of the built-in models, and their assembly."""
