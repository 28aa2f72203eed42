"""The world to tensors and back: words, windows, images, decoding and box linking."""
