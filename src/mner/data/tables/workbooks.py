"""Opens an Excel workbook and streams its cells.

openpyxl's own rows give a formula or its saved value, never both, so its parser is used here one level down.
"""

import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

DAMAGE = (BadZipFile, KeyError, IndexError, SyntaxError, EOFError, TypeError, ValueError, OSError, zlib.error)
# Only what has to be escaped: controls, halves of an emoji, and an underscore. Some writers leave `_x1080_` as typed.
ESCAPED = re.compile(r"_x(00[01][0-9A-F]|D[89A-F][0-9A-F]{2}|005F|FFF[EF])_", re.IGNORECASE)


class Cell(NamedTuple):
    column: int
    value: Any
    kind: str  # openpyxl's: "n" for a number or nothing, "e" for an error such as #NAME?
    formula: str | None
    holds_picture: bool


def _unescaped(text: str) -> str:
    text = ESCAPED.sub(lambda found: chr(int(found[1], 16)), text)
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")  # joins the halves


class _Parser(WorkSheetParser):
    def parse_cell(self, element: Any) -> Cell:
        cell, formula = super().parse_cell(element), element.findtext(FORMULA_TAG)
        value = _unescaped(cell["value"]) if isinstance(cell["value"], str) else cell["value"]
        return Cell(cell["column"], value, cell["data_type"], formula, "vm" in element.attrib)


class Workbook(ExcelReader):
    def read_strings(self) -> None:
        """openpyxl's undoes one of the escapes, after which typed text looks like another."""
        if (part := self.package.find(SHARED_STRINGS)) is None:
            return
        with self.archive.open(part.PartName[1:]) as source:
            for _, node in iterparse(source):
                if node.tag == f"{{{SHEET_MAIN_NS}}}si":
                    self.shared_strings.append(Text.from_tree(node).content)
                    node.clear()

    def part_of(self, sheet: str) -> str:
        return next(relation.target for one, relation in self.parser.find_sheets() if one.name == sheet)

    @contextmanager
    def parsing(self, sheet: str) -> Iterator[_Parser]:
        """`parse()` gives each row's number and cells. After the last, the parser has the sheet's `hyperlinks`."""
        book = self.wb
        with self.archive.open(self.part_of(sheet)) as source:
            yield _Parser(source, self.shared_strings, True, book.epoch, book._date_formats, book._timedelta_formats)


@contextmanager
def open_workbook(path: Path) -> Iterator[Workbook]:
    try:
        book = Workbook(path, read_only=True, data_only=True)
        with closing(book.archive):
            with warnings.catch_warnings(action="ignore"):  # about styles and other parts that are not read
                book.read()
            yield book
    except DAMAGE as error:
        cause = f"{path} is not an Excel workbook that can be read ({error})"
        raise ValueError(f"{cause}; save it as .xlsx, with no password") from error
