"""Which spellings are one name. A merge needs exactly one candidate, and never crosses types."""

import html
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import regex

from ..data.tables.cells import plain
from ..data.tables.delimited import DELIMITERS, delimited_rows

Spelling = tuple[str, str]  # as written, and its type
Aliases = Mapping[str, tuple[str, str | None]]  # by a spelling's key: the name to count it under, and a type or None
PEOPLE = {"per", "person", "people"}
MANY_NAMES = 50  # of one type: among more, some name that is written once has any given initials by chance
SMALL_WORDS = {"of", "the", "and", "for", "de"}
UNITED_STATES = {"us", "usa", "unitedstates", "unitedstatesofamerica"}  # no rule relates these
# Spaces and punctuation, but not what carries meaning: 1.5 and 15, 5% and 5, C# and C.
_UNSPOKEN = regex.compile(r"(?<!\d)[^\w\p{S}%#]|[^\w\p{S}%#](?!\d)|#(?=\w)|[_\p{Cf}\uFE0F]")
ALIAS_COLUMNS = ("alias", "name", "type")


def key_of(spelling: str) -> str:
    """The same for `Barack Obama`, `#BarackObama` and `barack-obama`."""
    text = unicodedata.normalize("NFKC", html.unescape(spelling)).casefold()
    return _UNSPOKEN.sub("", text) or text


def _words(spelling: str) -> list[str]:
    return [key_of(word) for word in regex.split(r"[\s.]+", spelling) if regex.search(r"\w", word)]


def _best(forms: Counter[str]) -> str:
    """The spelling to show: words before a hashtag or a handle, capitals before none, then the commonest."""

    def rank(form: str) -> tuple[object, ...]:
        return "#" in form[:-1] or "@" in form, len(form.split()) < 2, form.islower(), -forms[form], form

    return min(forms, key=rank)


def _is_short_for(short: Sequence[str], full: Sequence[str]) -> bool:
    """Of two names with one surname: `D. Trump` and `Donald Trump` are short for `Donald J. Trump`."""
    if len(short) < len(full):
        full = [full[0], *(word for word in full[1:-1] if len(word) > 1), full[-1]]
    return len(short) == len(full) and all(one in (other, other[0]) for one, other in zip(short, full, strict=True))


def _short_names_of_people(words: Mapping[str, list[str]]) -> Iterator[tuple[str, str]]:
    families: dict[tuple[str, str], list[str]] = defaultdict(list)
    for key, name in words.items():
        if len(name) > 1:
            families[name[-1], name[0][0]].append(key)
    holders: dict[str, set[str]] = defaultdict(set)  # each word's fullest names
    for family in families.values():
        fuller = {
            key: [other for other in family if other != key and _is_short_for(words[key], words[other])]
            for key in family
        }
        for key in family:
            if len(fullest := [other for other in fuller[key] if not fuller[other]]) == 1:
                yield key, fullest[0]
            for word in () if fullest else words[key]:
                holders[word].add(key)
    for key, name in words.items():
        # A word that is also in another person's name, as Jordan may be a first name, stays apart.
        if len(name) == 1 and len(holders[key]) == 1 and words[full := min(holders[key])][-1] == key:
            yield key, full


def _initials(forms: Mapping[str, Counter[str]], words: Mapping[str, list[str]]) -> Iterator[tuple[str, str]]:
    spelled_out: dict[str, set[str]] = defaultdict(set)
    for key, name in words.items():
        for kept in (name, [word for word in name if word not in SMALL_WORDS]):
            if len(kept) > 1 and any(len(word) > 1 for word in kept):
                spelled_out["".join(word[0] for word in kept)].add(key)
    for key in forms:
        if len(spelled_out.get(key, ())) == 1 and any(form.isupper() for form in forms[key]):
            [full] = spelled_out[key]
            if len(forms) <= MANY_NAMES or forms[full].total() > 1:
                yield key, full


def _merges(forms: Mapping[str, Counter[str]], kind: str) -> dict[str, str]:
    """Each short name's key to its full name's, among the names of one type."""
    words = {key: _words(_best(spellings)) for key, spellings in forms.items()}
    merges = dict(_initials(forms, words))
    if kind.casefold() in PEOPLE:
        return merges | dict(_short_names_of_people(words))
    country = sorted(UNITED_STATES.intersection(forms), key=lambda key: (-forms[key].total(), key))
    merges = {short: full for short, full in merges.items() if short not in country or full in country}
    if country:
        merges = {short: full for short, full in merges.items() if short != country[0]}
        merges |= dict.fromkeys(country[1:], country[0])
    return merges


@dataclass(eq=False)
class Name:
    name: str
    type: str
    spellings: Counter[str] = field(default_factory=Counter)
    posts: int = 0
    seen: int = 0
    spotted: int = 0

    def variants(self) -> list[tuple[str, int]]:
        return [(form, count) for form, count in self.spellings.most_common() if form != self.name]


def merge_spellings(counts: Mapping[Spelling, int], aliases: Aliases) -> dict[Spelling, Name]:
    """The name that each spelling counts for. A name in the aliases is never merged into another."""
    chosen = {key_of(name): name for name, _ in aliases.values()}
    types: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    places = {}
    for (word, kind), count in counts.items():
        name, given = aliases.get(key_of(word), (word, None))
        places[word, kind] = key, counted_as = key_of(name), given or kind
        types[counted_as][key][name] += count
    names: dict[tuple[str, str], Name] = {}
    for kind, forms in types.items():
        merges = {short: full for short, full in _merges(forms, kind).items() if short not in chosen}
        for key in forms:
            root, passed = key, {key}
            while root in merges and merges[root] not in passed:
                passed.add(root := merges[root])
            names[key, kind] = names.setdefault((root, kind), Name(chosen.get(root) or _best(forms[root]), kind))
    for spelling, place in places.items():
        names[place].spellings[spelling[0]] += counts[spelling]
    return {spelling: names[place] for spelling, place in places.items()}


def _alias_rows(path: Path) -> Iterable[tuple[int, dict[str, str]]]:
    def first_row(mark: str) -> list[str]:
        return next(delimited_rows(path, "utf-8-sig", mark, True, strict=False), (1, []))[1]

    mark = max(DELIMITERS, key=lambda mark: len(first_row(mark)))
    header = [plain(cell).replace("variant", "alias") for cell in first_row(mark)]
    has_header = {"alias", "name"} <= set(header)
    rows = list(delimited_rows(path, "utf-8-sig", mark, True))[has_header:]
    return [
        (line, dict(zip(header if has_header else ALIAS_COLUMNS, map(str.strip, row), strict=False)))
        for line, row in rows
    ]


def read_aliases(path: Path) -> Aliases:
    aliases: dict[str, tuple[str, str | None]] = {}
    lines = {}
    for line, row in _alias_rows(path):
        if not row.get("alias") or not row.get("name"):
            raise ValueError(f"{path}, line {line}: expected an alias and its name, as in: POTUS,Barack Obama")
        key, target = key_of(row["alias"]), (row["name"], row.get("type") or None)
        if aliases.setdefault(key, target) != target:
            raise ValueError(f"{path}, line {line}: {row['alias']!r} is already an alias of {aliases[key][0]!r}")
        lines[key] = line
    for key, (name, _) in aliases.items():
        if key_of(further := aliases.get(key_of(name), (name,))[0]) != key_of(name):
            raise ValueError(f"{path}, line {lines[key]}: {name!r} is itself an alias of {further!r}; give that name")
    return aliases
