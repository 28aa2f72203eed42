"""A pipeline put to work: file jobs, Ray, the server, the demo, pictures and spaCy."""
