"""Word tags to spans, for IO, IOB1, IOB2, BIOES and BILOU alike."""

import re
from collections.abc import Sequence

TAG = re.compile(r"O|[BIESLUM]-\S.*")
_UNSEEN_ENDS = re.compile(r"^[\s\u200b-\u200f\u2060\ufeff]+|[\s\u200b-\u200f\u2060\ufeff]+$")


def stripped(label: str) -> str:
    return _UNSEEN_ENDS.sub("", label)


def clean_tag(tag: object, place: str) -> str:
    """Without the unseen characters around it, such as a no-break space."""
    if not isinstance(tag, str) or not TAG.fullmatch(cleaned := stripped(tag)):
        raise ValueError(f"{place}: unknown label {tag!r}; accepted: O, or B-, I-, E-, S-, L-, U- or M- and a type")
    return cleaned


def tags_to_spans(tags: Sequence[str], strict: bool = False) -> list[tuple[int, int, str]]:
    """(first word, one past the last, type).

    An I- tag that continues nothing opens an entity, as IOB1 needs. With `strict` it is ignored.
    """
    spans: list[tuple[int, int, str]] = []
    open_type = None
    for at, tag in enumerate(tags):
        prefix, name = tag[0], tag[2:]
        if prefix in "IMEL" and name == open_type:
            spans[-1] = (spans[-1][0], at + 1, name)
        elif prefix == "O" or (strict and prefix in "IMEL"):
            open_type = None
            continue
        else:
            spans.append((at, at + 1, name))
        open_type = name if prefix in "BIM" else None
    return spans
