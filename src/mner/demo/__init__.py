"""A Gradio app: type a post, upload its images, and see the entities and their boxes."""
