"""A Gradio app: type a post, upload its images, and see the entities and their boxes."""

from .page import build_demo, serve

__all__ = ["build_demo", "serve"]
