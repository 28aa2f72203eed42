"""What the commands print: a user's text stays text, and a fault of the machine takes one line."""

import io
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from traceback import walk_tb

from huggingface_hub.utils import httpx

from ..hub.write_errors import FailedWrite, why_a_write_failed

# What a terminal would act on, the marks that reorder a line, and half an emoji.
UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
EXPECTED = (ValueError, OSError, FloatingPointError, ModuleNotFoundError)


def printable(text: str) -> str:
    """The escapes are JSON's, so printed JSON keeps its value."""
    return UNPRINTABLE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return printable(super().format(record))


@contextmanager
def plain_output() -> Iterator[None]:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # redirected on Windows, it would be cp1252
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    handler, logger = logging.StreamHandler(), logging.getLogger("mner")
    handler.setFormatter(_Formatter())
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


def _came_through(error: BaseException, module: str, function: str) -> bool:
    frames = (frame for frame, _ in walk_tb(error.__traceback__))
    return any((frame.f_globals.get("__name__"), frame.f_code.co_name) == (module, function) for frame in frames)


def _fault_of_the_machine(error: BaseException) -> str | None:
    """Libraries in Rust and C++ raise errors of their own kinds for these."""
    said = str(error).strip().partition("\n")[0] or type(error).__name__
    if isinstance(error, FailedWrite):
        return said
    if cause := why_a_write_failed(error):
        return f"a file could not be written ({cause}): {said}"
    in_xet = _came_through(error, "huggingface_hub.file_download", "xet_get")
    if isinstance(error, httpx.TransportError) or (in_xet and isinstance(error, RuntimeError | ConnectionError)):
        return f"a download failed: {said}; check the connection, and run the command again"
    return None


def cause_of(error: BaseException) -> str | None:
    """What to tell the user, or None for a bug, whose traceback is wanted."""
    link: BaseException | None = error
    while link is not None:
        if fault := _fault_of_the_machine(link):
            return printable(fault)
        link = link.__cause__
    return printable(str(error)) if isinstance(error, EXPECTED) else None
