"""The prior: how likely an entity is to be seen at all, from the text alone, with every person's name hidden."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from math import log
from zlib import crc32

from torch import Tensor

from .words import split_words
from .evidence import ROLES, Mention, Subject

HIDDEN_NAME = " personname "
REACH = 25  # words on each side
Terms = dict[int, float]  # a place in the prior's weights, and its value


def _with_names_hidden(text: str, mentions: Sequence[Mention]) -> tuple[str, list[tuple[int, int]]]:
    """The text, and where each mention lies in it. A mention inside a person's name is hidden with it."""
    cuts: list[list[int]] = []
    for start, end in sorted((mention.start, mention.end) for mention in mentions if mention.role == "person"):
        if cuts and start < cuts[-1][1]:
            cuts[-1][1] = max(cuts[-1][1], end)
        else:
            cuts.append([start, end])

    def moved(at: int, is_end: bool) -> int:
        shift = 0
        for start, end in cuts:
            if at < end:
                return at + shift if at <= start else start + shift + len(HIDDEN_NAME) * is_end
            shift += len(HIDDEN_NAME) - (end - start)
        return at + shift

    edges = [0, *(edge for cut in cuts for edge in cut), len(text)]
    hidden = HIDDEN_NAME.join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    return hidden, [(moved(mention.start, False), moved(mention.end, True)) for mention in mentions]


def prior_terms(text: str, mentions: Sequence[Mention], size: int) -> list[Terms]:
    """For each mention, hashed counts of its role, its own words, its neighbours and the words around."""
    hidden, places = _with_names_hidden(text, mentions)
    split = split_words(hidden)
    words, result = [word.casefold() for word in split.words], []
    for mention, (start, end) in zip(mentions, places, strict=True):
        first, last = bisect_left(split.starts, start), bisect_left(split.starts, end)
        before, after = ["^", "^", "^", *words[max(first - 3, 0) : first]], [*words[last : last + 2], "$", "$"]
        around = {*words[max(first - REACH, 0) : first], *words[last : last + REACH]}
        terms = dict.fromkeys((f"around {word}" for word in around), 1 / max(len(around), 1) ** 0.5)
        terms |= dict.fromkeys((f"own {word}" for word in words[first:last] if word != HIDDEN_NAME.strip()), 0.7)
        near = (before[-1:], before[-2:], before[-3:], ["_", after[0]], ["_", *after[:2]])
        terms |= dict.fromkeys((f"near {' '.join(part)}" for part in near), 0.6)
        named = terms | {f"{mention.role} {term}": value for term, value in terms.items()} | {mention.role: 3}
        result.append({crc32(term.encode(errors="replace")) % size: value for term, value in sorted(named.items())})
    return result


def add_text_evidence(text: str, mentions: Sequence[Mention], subjects: Sequence[Subject], weights: Tensor) -> None:
    """`weights` [size] are the prior's."""
    logits = [
        float(weights[list(terms)] @ weights.new_tensor(list(terms.values())))
        for terms in prior_terms(text, mentions, len(weights))
    ]
    in_role, seen = Counter(subject.role for subject in subjects), set[str]()
    for number, subject in enumerate(subjects):
        start = mentions[subject.mentions[0]].start
        subject.evidence |= {
            "prior": max(logits[at] for at in subject.mentions),
            "named": log(1 + len(subjects)),
            "named_in_role": log(1 + in_role[subject.role]),
            "people_named": log(1 + in_role[ROLES[0]]),
            "alone_in_role": float(in_role[subject.role] == 1),
            "first": float(number == 0),
            "first_in_role": float(subject.role not in seen),
            "repeated": float(len(subject.mentions) > 1),
            "handle": float(text[start - 1 : start] == "@"),
            "hashtag": float(text[start - 1 : start] == "#"),
            "retweeted": float(text[max(start - 4, 0) : start].upper() == "RT @"),
        }
        seen.add(subject.role)
