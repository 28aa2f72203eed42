"""Finds the entries of a user's catalogue in posts."""

from ..processing.catalogues import Catalogue
from ..processing.entries import Entry

__all__ = ["Catalogue", "Entry"]
