"""Finds the entries of a user's catalogue in posts."""

from ..processing.catalogues import Catalogue
from ..processing.entities import Entry

__all__ = ["Catalogue", "Entry"]
