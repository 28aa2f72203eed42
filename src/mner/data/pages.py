"""What the report and the page of errors share: one self-contained HTML file, in which users' text stays text."""

import base64
import io
from collections.abc import Sequence
from html import escape
from itertools import pairwise
from pathlib import Path

from PIL import Image

from ..hub.storage import atomic
from ..processing.text.code_units import encodable

CONTEXT_CHARACTERS = 200
Mark = tuple[int, int, str, str]  # start, end, CSS class, and a label to show after it
STYLE = """
:root { color-scheme: light dark; --ink: light-dark(#1b1b1f, #e8e8ec); --faint: light-dark(#5c5f66, #a8abb3);
  --line: light-dark(#dcdde1, #3b3d44); --blue: light-dark(#0068a3, #6cb8f0); --red: light-dark(#b34700, #ffa066) }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 68em; margin: 0 auto; padding: 1em; color: var(--ink);
  background: light-dark(#fff, #17181b); overflow-wrap: anywhere }
a { color: inherit }
small { color: var(--faint) }
article { display: flex; gap: 1em; align-items: center; padding: .6em 0; border-top: 1px solid var(--line) }
article p { flex: 1; margin: 0; white-space: pre-wrap }
article small { display: block }
mark { padding: .1em 0; color: inherit; background: color-mix(in srgb, var(--blue) 22%, transparent) }
"""


def jpeg_uri(image: Image.Image, side: int, quality: int = 80) -> str:
    shown, encoded = image.copy(), io.BytesIO()
    shown.thumbnail((side, side))
    shown.save(encoded, "JPEG", quality=quality)
    return "data:image/jpeg;base64," + base64.b64encode(encoded.getvalue()).decode()


def marked_text(text: str, marks: Sequence[Mark]) -> str:
    """The text around the marks, as HTML. Where marks overlap, the stretch has the classes of each."""
    first = max(0, min((mark[0] for mark in marks), default=0) - CONTEXT_CHARACTERS)
    last = min(len(text), max((mark[1] for mark in marks), default=0) + CONTEXT_CHARACTERS)
    parts = ["…" * (first > 0)]
    for start, end in pairwise(sorted({first, last, *(edge for mark in marks for edge in mark[:2])})):
        classes = " ".join(sorted({mark[2] for mark in marks if mark[0] <= start < mark[1]}))
        parts.append(
            f'<mark class="{classes}">{escape(text[start:end])}</mark>' if classes else escape(text[start:end])
        )
        parts += [f'<b class="{kind}">{escape(label)}</b>' for _, at, kind, label in marks if at == end and label]
    return "".join(parts) + "…" * (last < len(text))


def save_page(path: Path, title: str, body: str, style: str = "") -> None:
    policy = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
    head = (
        f'<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" content="{policy}">'
        f'<meta name="viewport" content="width=device-width, initial-scale=1"><title>{escape(title)}</title>'
    )
    page = f'<!doctype html>\n<html lang="en"><head>{head}<style>{STYLE}{style}</style></head>'
    with atomic(path) as draft:
        draft.write_text(encodable(f"{page}<body><h1>{escape(title)}</h1>{body}</body></html>\n"), encoding="utf-8")
