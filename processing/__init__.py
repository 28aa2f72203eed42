"""Raw input to tensors and back. Nothing here runs a model."""
