"""The files of labelling tools: Label Studio, doccano, Prodigy and spaCy."""
