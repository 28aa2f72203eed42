"""Posts redrawn as screenshots with no text, of which a corpus of photos holds too few."""

import random
from collections.abc import Sequence

from ...data.corpora.rows import Row
from ...drawing.screenshot import THEMES, Screenshot
from ...evaluation.picture_name_metrics import is_complete

SHARE = 0.07  # of the posts whose pictures are labelled in full


def _as_screenshot(row: Row, theme: str) -> Row:
    shot = Screenshot(row["text"], theme)
    names = [
        {
            "word": row["text"][one["start"] : one["end"]],
            "type": one["type"],
            "cue": "text",
            "boxes": list(shot.ink_of(one["start"], one["end"]).values()),
        }
        for one in row["entities"]
    ]
    return row | {"text": "", "entities": [], "unmentioned": names, "crowded": False, "image": shot.image}


def screenshot_rows(rows: Sequence[Row], chance: random.Random) -> list[Row]:
    """A retweet's author may have no label, so it is left out."""
    named = [row for row in rows if is_complete(row) and row["entities"] and not row["text"].startswith("RT ")]
    count = min(len(named), int(SHARE * sum(map(is_complete, rows))))
    return [_as_screenshot(row, chance.choice(list(THEMES))) for row in chance.sample(named, count)]
