"""Gives each word its subword tokens."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from threading import RLock
from typing import NamedTuple
from unicodedata import normalize

import regex
from transformers import PreTrainedTokenizerBase

from .code_units import encodable
from .windows import Window
from .words import LINE_BREAK, Words, case_of

MAX_WORD_CHARACTERS = 64
MAX_WORD_TOKENS = 16
MAX_RUN_WORDS = 256
MAX_CACHED_RUNS = 50_000
MAX_PLACE = 3
SIDES = ("leading", "trailing")
MAX_PHRASE_CHARACTERS = 4000
TOKENIZING = RLock()  # a fast tokenizer keeps each call's truncation as its state, so threads take turns
Run = tuple[str, ...]  # words with no space between them, in a script that is written so


class WordTokens(NamedTuple):
    ids: list[int]  # none where the word lies inside a token that an earlier word began
    case_ids: list[int]
    place: int = 0  # where it lies in a token of several words: how many precede it, and how many follow


@dataclass(slots=True)
class TokenWindow:
    """One window of a post, ready to be padded into a batch."""

    window: Window
    token_ids: list[int]
    case_ids: list[int]  # one a token
    first_tokens: list[int]  # one a word
    place_ids: list[int]  # one a word

    @classmethod
    def of(cls, window: Window, tokens: Sequence[WordTokens]) -> "TokenWindow":
        ids, cases, places = zip(*tokens[window.start : window.end], strict=True)
        ends = accumulate(map(len, ids))
        firsts = [max(end - max(len(own), 1), 0) for end, own in zip(ends, ids, strict=True)]
        return cls(window, list(chain(*ids)), list(chain(*cases)), firsts, list(places))


def phrase_tokens(tokenizer: PreTrainedTokenizerBase, phrases: Sequence[str], limit: int) -> list[list[int]]:
    with TOKENIZING:
        cut = [encodable(phrase[:MAX_PHRASE_CHARACTERS]) for phrase in phrases]
        return tokenizer(cut, truncation=True, max_length=limit)["input_ids"]


def _runs(words: Words) -> list[Run]:
    runs: list[list[str]] = []
    for at, word in enumerate(words.words):
        if at in words.joined and len(runs[-1]) < MAX_RUN_WORDS:
            runs[-1].append(word)
        else:
            runs.append([word])
    return list(map(tuple, runs))


class WordTokenizer:
    """Tokenises each distinct run of words once, as running text after a space, and maps tokens to words by offset."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase, particles: Mapping[str, str] | None = None) -> None:
        self.tokenizer, self.known = tokenizer, dict[Run, list[WordTokens]]()
        leading, trailing = ("|".join(map(regex.escape, (particles or {}).get(side, ""))) or "(?!)" for side in SIDES)
        self.with_particle = regex.compile(
            rf"(?|({leading})(\p{{Han}}{{2,}})|(▁?[\p{{Han}}\p{{Katakana}}ー]{{2,}})({trailing}))"
        )

    def _particles_apart(
        self, run: Sequence[str], ids: list[int], offsets: list[tuple[int, int]]
    ) -> Iterator[tuple[int, int, int]]:
        """Each token with its start and end. Inside one that holds a particle, a name's edge would have no state of
        its own, so it becomes two where the vocabulary has both."""
        for token, piece, (start, end) in zip(ids, self.tokenizer.convert_ids_to_tokens(ids), offsets, strict=True):
            found = self.with_particle.fullmatch(piece) if len(run) > 1 else None
            halves = self.tokenizer.convert_tokens_to_ids(found.groups()) if found else []
            if found and {None, self.tokenizer.unk_token_id}.isdisjoint(halves):
                yield from ((halves[0], start, end - len(found[2])), (halves[1], end - len(found[2]), end))
            else:
                yield token, start, end

    def _share_out(self, run: Sequence[str], ids: list[int], offsets: list[tuple[int, int]]) -> list[WordTokens]:
        edges = list(accumulate(map(len, run), initial=1))
        own: list[list[int]] = [[] for _ in run]
        at, reach = 0, [0] * len(run)
        for token, start, end in self._particles_apart(run, ids, offsets):
            while at + 1 < len(run) and start >= edges[at + 1]:
                at += 1
            # A bare word-start token says nothing of the character after it, which would take its state.
            if len(run) == 1 or self.tokenizer.convert_ids_to_tokens(token) not in ("▁", "Ġ"):
                own[at].append(token)
                reach[at] = end
        groups: list[list[int]] = []
        for at in range(len(run)):
            if groups and not own[at] and reach[groups[-1][0]] > edges[at]:
                groups[-1].append(at)
            else:
                groups.append([at])
                # A word that gives no token still takes a position, or later words would shift.
                own[at] = own[at][:MAX_WORD_TOKENS] or [self.tokenizer.unk_token_id or 0]
        return [
            WordTokens(
                own[at],
                [case_of(run[at])] * len(own[at]),
                (MAX_PLACE + 1) * min(before, MAX_PLACE) + min(group[-1] - at, MAX_PLACE),
            )
            for group in groups
            for before, at in enumerate(group)
        ]

    def __call__(self, texts: Sequence[Words]) -> list[list[WordTokens]]:
        if len(self.known) > MAX_CACHED_RUNS:
            self.known = {}
        known, runs = self.known, list(map(_runs, texts))
        known[LINE_BREAK,] = [WordTokens([self.tokenizer.sep_token_id or self.tokenizer.eos_token_id], [0])]
        if new := [run for run in dict.fromkeys(chain(*runs)) if run not in known]:
            cut = [[normalize("NFC", word[:MAX_WORD_CHARACTERS]) for word in run] for run in new]
            spaced, options = [" " + "".join(run) for run in cut], {"return_offsets_mapping": True, "verbose": False}
            with TOKENIZING:
                encoded = self.tokenizer(spaced, add_special_tokens=False, return_attention_mask=False, **options)
            known.update(
                zip(new, map(self._share_out, cut, encoded["input_ids"], encoded["offset_mapping"]), strict=True)
            )
        return [[word for run in text_runs for word in known[run]] for text_runs in runs]
