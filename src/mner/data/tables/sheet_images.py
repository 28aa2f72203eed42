"""What a sheet's image columns hold besides their text: links, and pictures that lie over the cells."""

import base64
import heapq
import json
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from urllib.parse import unquote

from openpyxl.packaging.relationship import get_dependents, get_rels_path
from openpyxl.utils.cell import coordinate_to_tuple, rows_from_range
from openpyxl.xml.constants import REL_NS
from openpyxl.xml.functions import fromstring

from ...processing.media.images import is_url
from .sheets import SheetRows
from .workbooks import Workbook, open_workbook

LINK_FORMULA = re.compile(r'\s*(?:_xlfn\.)?(?:HYPERLINK|IMAGE)\(\s*"((?:[^"]|"")*)"\s*[,)]', re.IGNORECASE)
Links = dict[tuple[int, int], str]  # by row and column


def _relations(book: Workbook, part: str) -> dict[str, str]:
    path = get_rels_path(part)
    return {one.Id: one.target for one in get_dependents(book.archive, path)} if path in book.valid_files else {}


def _pictures(book: Workbook, sheet: str) -> Iterator[tuple[int, str]]:
    """The row under the middle of each picture, and the part of the workbook that holds it."""
    for drawing in _relations(book, book.part_of(sheet)).values():
        if "/drawings/" in drawing and drawing.endswith(".xml") and drawing in book.valid_files:
            parts = _relations(book, drawing)
            for anchor in fromstring(book.archive.read(drawing)):
                rows = [int(row.text) for row in anchor.iterfind("*/{*}row")]
                for blip in anchor.iterfind(".//{*}blip") if rows else ():
                    if part := parts.get(blip.get(f"{{{REL_NS}}}embed")):
                        yield sum(rows) // len(rows) + 1, part


class SheetImages:
    def __init__(self, path: Path, sheet: str, header_row: int, columns: Sequence[int]) -> None:
        self.path, self.sheet, self.header_row, self.columns = path, sheet, header_row, columns

    @cached_property
    def _links(self) -> Links:
        links, unread = Links(), []
        with open_workbook(self.path) as book, book.parsing(self.sheet) as parser:
            cells = ((row, cell) for row, cells in parser.parse() for cell in cells if cell.column in self.columns)
            for row, cell in cells:
                if found := LINK_FORMULA.match(cell.formula or ""):
                    links[row, cell.column] = found[1].replace('""', '"')
                elif cell.holds_picture:
                    unread.append(row)
            targets = _relations(book, book.part_of(self.sheet))
            for link in parser.hyperlinks.hyperlink:
                if target := targets.get(link.id):
                    places = (coordinate_to_tuple(place) for row in rows_from_range(link.ref) for place in row)
                    links |= dict.fromkeys(places, target if "://" in target else unquote(target))
        if unread:
            cause = f"{self.path}, row {unread[0]}: a picture inside a cell cannot be read"
            raise ValueError(f"{cause}; in Excel, choose Place over Cells, or write the picture's path")
        return links

    def added_to(self, rows: SheetRows) -> SheetRows:
        """A link's target takes the place of its label. A row's pictures go into its first image column."""
        links, first = self._links, self.columns[0] - 1
        with open_workbook(self.path) as book:
            pictures: dict[int, list[str]] = {}
            for row, part in _pictures(book, self.sheet):
                if row > self.header_row:
                    pictures.setdefault(row, []).append(part)
            with_blanks = heapq.merge(rows, ((row, []) for row in sorted(pictures)), key=itemgetter(0))
            for row, same in groupby(with_blanks, itemgetter(0)):
                cells = next(same)[1]
                cells += [None] * (max(self.columns) - len(cells))
                for column in self.columns if row > self.header_row else ():
                    if not is_url(cells[column - 1]):  # a filled-down cell keeps the link of the one above
                        cells[column - 1] = links.get((row, column), cells[column - 1])
                if row in pictures:
                    encoded = (base64.b64encode(book.archive.read(part)).decode() for part in pictures[row])
                    images = [*filter(None, [cells[first]]), *(f"data:image/*;base64,{one}" for one in encoded)]
                    cells[first] = images[0] if len(images) == 1 else json.dumps(images, default=str)
                yield row, cells
