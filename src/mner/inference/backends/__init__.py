"""Other ways to run the encoders: ONNX Runtime, and a cache on disk."""
