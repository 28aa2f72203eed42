"""Side-by-side measurements of speed, memory and size."""
