"""One post to tensors and back: words, windows, images, decoding and cues."""
