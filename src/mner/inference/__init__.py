"""The engine, the pipeline and the processor over it, and its backends."""
