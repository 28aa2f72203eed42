"""Chooses the entry that each name of a text means."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import exp
from typing import NamedTuple

import regex
from torch import Tensor

from ..processing.entities import Entry
from ..processing.names import FullNames, is_acronym_of, is_short_for, name_key, name_words
from ..processing.type_words import listed_role
from .descriptions import sentence_encoder
from .entry_evidence import Evidence, TypedSpan, form_evidence, shared_words, type_evidence, what_it_is, words_of
from .name_index import NameIndex
from .vocabulary import Vocabulary

WORTH_READING, THRESHOLD = 0.04, 0.35  # chosen on dev
CONTEXT_CHARACTERS, BEST_CONTEXT = 120, 0.5
STATED = 2  # the weights are learned from types that were guessed from descriptions; one that is stated counts more
SHORT_DESCRIPTION_WORDS, CLEAR = 8, 0.7
BRANDS = ("organization", "thing")
Weights = Mapping[str, Mapping[str, float]]  # of each logistic regression
Key = tuple[str, str | None]
_LATIN, _LETTER = regex.compile(r"\p{Latin}"), regex.compile(r"\p{L}")


def chance(weights: Mapping[str, float], evidence: Evidence) -> float:
    return 1 / (1 + exp(-sum(weights[name] * value for name, value in evidence.items() if value)))


def _is_latin(text: str) -> bool:
    """The sentence encoder reads no other script."""
    return 2 * len(_LATIN.findall(text)) > len(_LETTER.findall(text))


def _stated_role(entry: Entry, roles: Mapping[str, float]) -> str | None:
    """A description as short and clear as "rock band" is as good as a type."""
    is_short = len(what_it_is(entry).split()) <= SHORT_DESCRIPTION_WORDS
    return listed_role(entry.type or "") or next((role for role in roles if is_short and roles[role] > CLEAR), None)


@dataclass
class Pair:
    mention: TypedSpan
    entry: Entry
    evidence: Evidence
    rule: str = "form"  # the regression that judges it

    @property
    def is_spelled(self) -> bool:
        return "same" in self.evidence


class Choice(NamedTuple):
    entry: Entry
    score: float
    is_spelled: bool


@dataclass
class Passage:
    """A text with its names, and each with the entries that it may mean."""

    text: str
    mentions: Sequence[TypedSpan]
    vocabulary: Vocabulary
    pairs: list[Pair] = field(default_factory=list)

    @cached_property
    def first(self) -> dict[Key, TypedSpan]:
        return {one.key: one for one in sorted(self.mentions, key=lambda one: one.start)[::-1]}

    @cached_property
    def words(self) -> set[str]:
        return words_of(self.text)

    @cached_property
    def names(self) -> str:
        return ", ".join(one.word for one in sorted(self.first.values(), key=lambda one: one.start))[:300]

    def context(self, mention: TypedSpan) -> str:
        """A post whole. Of a longer text, what stands around the name, and the names that it opens with. The name is
        left out, since its best-known bearer would count for any text."""
        text = self.text
        if len(text) > 3 * CONTEXT_CHARACTERS:
            text = f"{text[max(mention.start - CONTEXT_CHARACTERS, 0) : mention.end + CONTEXT_CHARACTERS]} {self.names}"
        return " ".join(text.replace(mention.word, "").split())

    def propose(self, index: NameIndex) -> None:
        for mention in self.first.values():
            own = [
                Pair(mention, one.entry, evidence)
                for one in index.candidates(mention.word)
                if (evidence := form_evidence(mention, one, self.words, self.vocabulary))
            ]
            for pair in own if any(pair.is_spelled for pair in own) else ():
                pair.evidence["another_is_spelled"] = not pair.is_spelled
            self.pairs += own

    def typed(self, pair: Pair, roles: Mapping[str, float]) -> Evidence:
        """A type that the catalogue states comes before `roles`."""
        stated, role = _stated_role(pair.entry, roles), pair.mention.role
        is_brand = stated in BRANDS if stated else roles.get("organization", 0) > 0.5
        known = self.vocabulary.as_names(pair.mention.word)
        is_strange = len(known) > 1 or not known[0] or self.text.endswith("@", 0, pair.mention.start)
        # A reader confuses a brand with its product, and takes one that it does not know for a person.
        if pair.is_spelled and is_brand and (role in BRANDS or (role == "person" and is_strange)):
            return {}
        evidence = type_evidence(pair.mention, {stated: 1.0} if stated else roles)
        return {name: STATED * value for name, value in evidence.items()} if stated and role else evidence

    def chosen(self, weights: Weights) -> dict[Key, Choice]:
        own: dict[Key, Choice] = {}
        for pair in self.pairs:
            score, key = chance(weights[pair.rule], pair.evidence), pair.mention.key
            if score > (own[key].score if key in own else THRESHOLD):
                own[key] = Choice(pair.entry, score, pair.is_spelled)
        return _following(self.first, own) if own else own


def _with_types(passages: Sequence[Passage], weights: Weights) -> list[tuple[Passage, Pair]]:
    """Drops the unlikely pairs, and gives those whose description was read."""
    described = []
    for passage in passages:
        likely = [p for p in passage.pairs if p.is_spelled or chance(weights["form"], p.evidence) > WORTH_READING]
        for pair in likely:
            if _is_latin(what_it_is(pair.entry)) and _is_latin(pair.mention.word + passage.context(pair.mention)):
                pair.rule = "described"
                described.append((passage, pair))
            elif pair.is_spelled:
                pair.rule, pair.evidence = "spelled", pair.evidence | passage.typed(pair, {})
        passage.pairs = [pair for pair in likely if pair.rule != "form"]
    for (passage, pair), meaning in zip(described, _meanings(described), strict=True):
        shared = shared_words(pair.entry, pair.mention, passage.words, passage.vocabulary)
        pair.evidence |= passage.typed(pair, sentence_encoder().roles(meaning)) | {"shared_words": shared}
    return described


def _meanings(pairs: Sequence[tuple[Passage, Pair]]) -> list[Tensor]:
    return sentence_encoder().remembered([what_it_is(pair.entry) for _, pair in pairs]) if pairs else []


def _undecided(pairs: list[tuple[Passage, Pair]], weights: Mapping[str, float]) -> list[tuple[Passage, Pair]]:
    """Context only speaks for an entry. So it is not read for a sole entry that passes without it."""
    hopeful = [one for one in pairs if chance(weights, one[1].evidence | {"context": BEST_CONTEXT}) > THRESHOLD]
    rivals = Counter((id(passage), pair.mention) for passage, pair in hopeful)
    return [
        (passage, pair)
        for passage, pair in hopeful
        if rivals[id(passage), pair.mention] > 1 or chance(weights, pair.evidence) <= THRESHOLD
    ]


def weigh(passages: Sequence[Passage], weights: Weights) -> None:
    """Adds the evidence of type and context. While its weights are being fitted, every pair gets a context."""
    pairs = _with_types(passages, weights)
    if pairs := _undecided(pairs, weights["described"]) if "described" in weights else pairs:
        contexts = [passage.context(pair.mention) for passage, pair in pairs]
        vectors = dict(zip(distinct := list(dict.fromkeys(contexts)), sentence_encoder()(distinct), strict=True))
        for (_, pair), context, meaning in zip(pairs, contexts, _meanings(pairs), strict=True):
            pair.evidence["context"] = float((vectors[context] @ meaning).clamp(0, BEST_CONTEXT))


def _follows(short: TypedSpan, full: TypedSpan, own: Choice | None) -> bool:
    """A person's surname is that person. But "Acme" beside "Acme Music" is still the Acme that is listed."""
    if short.role == full.role == "person" or (short.role is None and full.role == "person"):
        return True
    if is_acronym_of(short.word, full.word):
        return own is None or not own.is_spelled or name_key(own.entry.name) != name_key(short.word)
    if short.role == "place" or short.role not in (None, full.role):
        return own is None and full.role == "person"
    is_own_name = own and own.is_spelled and name_key(own.entry.name) == name_key(short.word)
    return not (is_own_name or (own and own.is_spelled and name_words(full.word)[0] == name_words(short.word)[0]))


def _following(first: Mapping[Key, TypedSpan], own: Mapping[Key, Choice]) -> dict[Key, Choice]:
    """A short form means what its full name does: the nearest before it, or else the first after it."""
    chosen, names, by_word = dict(own), FullNames(), dict[str, list[TypedSpan]]()
    for short in sorted(first.values(), key=lambda one: -len(one.key[0])):
        fuller = [
            full
            for word in names.candidates(short.word)
            if name_key(word) != short.key[0] and is_short_for(short.word, word)
            for full in by_word[word]
            if _follows(short, full, own.get(short.key))
        ]
        if fuller:
            full = min(fuller, key=lambda one: (one.start > short.start, abs(one.start - short.start)))
            if full.key in chosen:
                chosen[short.key] = chosen[full.key]
            elif short.role == "person" or full.start < short.start:
                chosen.pop(short.key, None)
        names.add(short.word)
        by_word.setdefault(short.word, []).append(short)
    return chosen
