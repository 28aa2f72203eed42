"""From an image and phrases to regions."""
