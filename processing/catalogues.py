"""A user's names, with their ids, aliases, types, descriptions and examples: checked once, and then kept."""

import hashlib
import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import count, islice
from os import PathLike
from pathlib import Path
from typing import Any

from .entities import Entry
from .entries import as_entry, check_entry
from .media.downloads import PublicUrl
from .media.images import ImageError, describe, is_data_uri, is_url, load_image, read_bytes
from .names import name_key

MAX_ENTRIES = 50_000
MAX_ROWS = 10 * MAX_ENTRIES  # a table may give each alias a row
CATALOGUES_KEPT = 8
EXAMPLES_WATCHED = 200  # files that each call checks for changes
Placed = tuple[str, Entry]  # after where it was given, such as "clients.csv, line 3"


def _agree(one: Entry, other: Entry) -> bool:
    pairs = (one.type, other.type), (one.description, other.description)
    return all(None in pair or pair[0] == pair[1] for pair in pairs)


def _joined(one: Entry, other: Entry) -> Entry:
    aliases, examples = tuple(dict.fromkeys(one.aliases + other.aliases)), one.examples + other.examples
    return Entry(one.id, one.name, aliases, one.type or other.type, one.description or other.description, examples)


def _add(rows: list[Placed], place: str, entry: Entry) -> None:
    """`rows` are the entries so far of one id or, where there is none, of one name."""
    at = next((at for at, (_, other) in enumerate(rows) if _agree(other, entry)), len(rows))
    if entry.id and rows and (at or name_key(rows[0][1].name) != name_key(entry.name)):
        raise ValueError(f"the id {entry.id!r} is already that of {rows[0][1].name!r} ({rows[0][0]})")
    if at > 100:
        raise ValueError(f"over 100 entries are called {entry.name!r}; give each an id")
    rows[at : at + 1] = [(rows[at][0], _joined(rows[at][1], entry)) if at < len(rows) else (place, entry)]
    check_entry(rows[at][1])


def _gathered(given: Iterable[tuple[str, Any]]) -> list[Placed]:
    groups: dict[tuple[str, str], list[Placed]] = {}
    for number, (place, item) in enumerate(given):
        try:
            entry = as_entry(item)
            _add(groups.setdefault((entry.id, "" if entry.id else name_key(entry.name)), []), place, entry)
        except ValueError as error:
            raise ValueError(f"{place}: {error}") from None
        if len(groups) > MAX_ENTRIES or number >= MAX_ROWS:
            raise ValueError(f"{place}: the limit of a catalogue is {MAX_ENTRIES:,} entries, in {MAX_ROWS:,} rows")
    return [one for rows in groups.values() for one in rows]


def _without_doubt(placed: list[Placed]) -> list[Entry]:
    """Entries may share a spelling where an id or a description says that they are namesakes. Elsewhere an alias has
    one meaning, and a bare name that is another's alias is that other."""
    plain, owners = [one for one in placed if not (one[1].id or one[1].description)], dict[str, Entry]()
    for place, entry in plain:
        for alias in entry.aliases:
            if (earlier := owners.setdefault(name_key(alias), entry)) is not entry:
                raise ValueError(f"{place}: {alias!r} is already an alias of {earlier.name!r}")
    merged = set()
    for place, entry in plain:
        if name_key((further := owners.get(name_key(entry.name), entry)).name) != name_key(entry.name):
            if entry.aliases or entry.examples:
                raise ValueError(f"{place}: {entry.name!r} is itself an alias of {further.name!r}; give that name")
            merged.add(id(entry))
    return [entry if entry.id else replace(entry, id=entry.name) for _, entry in placed if id(entry) not in merged]


def _is_file(example: Any) -> bool:
    return isinstance(example, str | Path) and not (is_url(example) or is_data_uri(example))


def example_digest(entry: Entry, example: Any) -> str:
    if is_url(example) or isinstance(example, PublicUrl):
        return str(example)
    try:
        if isinstance(example, str | Path | bytes | dict):
            return hashlib.sha256(read_bytes(example)).hexdigest()
        image = load_image(example).image
        return f"{image.size} {hashlib.sha256(image.tobytes()).hexdigest()}"
    except (OSError, ValueError) as error:
        raise ImageError(f"cannot read the example {describe(example)} of {entry.name!r}: {error}") from error


class Catalogue:
    """The names that a user cares about.

    Args:
        entries: each is a name, an `Entry`, or a dict with `name` and perhaps `id`, `aliases`, `type`, `description`
            and `examples`. Those of one id, or with no id and of one name, are joined.
        places: what an error calls each of them.
    """

    def __init__(self, entries: Iterable[Any], places: Iterable[str] | None = None) -> None:
        places = (f"catalogue entry {number}" for number in count()) if places is None else places
        self._entries = tuple(_without_doubt(_gathered(zip(places, entries, strict=False))))

    @property
    def entries(self) -> tuple[Entry, ...]:
        return self._entries

    def __iter__(self) -> Iterator[Entry]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __repr__(self) -> str:
        return f"<Catalogue of {len(self):,} entries>"

    @cached_property
    def types(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(entry.type for entry in self if entry.type))

    @cached_property
    def _ids_by_spelling(self) -> dict[str, list[str]]:
        ids: dict[str, list[str]] = {}
        for entry in self:
            for spelling in entry.spellings:
                ids.setdefault(name_key(spelling), []).append(entry.id)
        return ids

    def ids_spelled(self, names: Iterable[str]) -> list[str]:
        """The ids of the entries that have one of these as their name or as an alias."""
        return list(dict.fromkeys(id for name in names for id in self._ids_by_spelling.get(name_key(name), ())))

    @cached_property
    def digest(self) -> str:
        """Of all that it says, and of the examples' bytes wherever their files lie. A URL is not fetched."""
        rows = [vars(one) | {"examples": [example_digest(one, image) for image in one.examples]} for one in self]
        return hashlib.sha256(json.dumps(rows).encode()).hexdigest()

    @cached_property
    def _example_files(self) -> list[Path]:
        files = (Path(image).expanduser() for entry in self for image in entry.examples if _is_file(image))
        return list(islice(files, EXAMPLES_WATCHED))


def _stamp(path: Path) -> tuple[int, ...] | None:
    with suppress(OSError, ValueError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


def _copy(value: Any) -> Any:
    """Of the containers alone, so that comparing it with the caller's list is mostly comparing addresses."""
    if isinstance(value, Mapping):
        return {key: _copy(item) for key, item in value.items()}
    return [*map(_copy, value)] if isinstance(value, list) else set(value) if isinstance(value, set) else value


_kept: deque[tuple[Any, Catalogue, list[Any]]] = deque(maxlen=CATALOGUES_KEPT)


def _remembered(source: Any, make: Callable[[], Catalogue]) -> Catalogue:
    for earlier, catalogue, stamps in _kept.copy():
        with suppress(ValueError, TypeError):  # arrays and pandas' NA do not say whether they are equal
            if earlier == source and stamps == list(map(_stamp, catalogue._example_files)):
                return catalogue
    catalogue = make()
    _kept.appendleft((_copy(source), catalogue, list(map(_stamp, catalogue._example_files))))
    return catalogue


def no_file_reader(path: Path) -> Catalogue:
    raise ValueError(
        f"only the pipeline of the installed mner package reads a catalogue file such as {path}; give a list of names "
        'or dicts, such as list(csv.DictReader(open(path, encoding="utf-8-sig")))'
    )


def as_catalogue(given: Any, read_file: Callable[[Path], Catalogue] = no_file_reader) -> Catalogue:
    """A list or a file that was given lately, and has not changed, gives the same object again."""
    if isinstance(given, Catalogue):
        return given
    if isinstance(given, str | PathLike):
        if not (path := Path(given).expanduser()).exists():
            raise FileNotFoundError(f"the catalogue {path} does not exist; names go in a list")
        return _remembered((path.absolute(), _stamp(path)), lambda: read_file(path))
    if isinstance(given, Mapping | bytes) or not isinstance(given, Iterable):
        raise ValueError(f"a catalogue is a path, or a list of names or of dicts; got {type(given).__name__}")
    rows = given.to_dict("records") if hasattr(given, "to_dict") else list(islice(given, MAX_ROWS + 1))
    return _remembered(rows, lambda: Catalogue(rows))
