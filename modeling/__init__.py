"""Tensors in, tensors out: configs, encodings, readers, grounders and losses."""
