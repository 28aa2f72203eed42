"""How a model ships: remote code, the card, upload and the built-in models."""
