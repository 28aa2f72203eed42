"""Counts each name's posts. The file is read once to merge the names and once to count, so only names are held."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from ..data.result_files import write_csv
from ..hub.storage import atomic
from .tagged_files import Mention, TaggedFile
from .variants import Aliases, Name, key_of, merge_spellings

WATCHED = "watched"  # the type of a watched name that no post mentions
COLUMNS = ["name", "type", "posts", "seen", "spotted", "mentions", "variants"]


@dataclass
class Counts:
    by_spelling: dict[tuple[str, str | None], Name]
    posts: int = 0

    def name_of(self, mention: Mention) -> Name:
        return self.by_spelling[mention.word, mention.type]

    def ranked(self) -> list[Name]:
        names = set(self.by_spelling.values())
        return sorted(names, key=lambda name: (-name.posts, -name.spotted, -name.seen, name.name, name.type))


def _names(file: TaggedFile, aliases: Aliases) -> dict[tuple[str, str | None], Name]:
    written = Counter((mention.word, mention.type) for post in file.posts() for mention in post.mentions)
    merged = merge_spellings({(word, kind): n for (word, kind), n in written.items() if kind is not None}, aliases)
    names: dict[tuple[str, str | None], Name] = dict(merged.items())
    if watched := [word for word, kind in written if kind is None]:
        # A watched name has no type. It joins the most mentioned name of its spelling.
        commonest_last = sorted(set(merged.values()), key=lambda name: (name.spellings.total(), name.type))
        by_key = {key_of(form): name for name in commonest_last for form in (name.name, *name.spellings)}
        for word in watched:
            name, kind = aliases.get(key_of(word), (word, None))
            names[word, None] = by_key.setdefault(key_of(name), Name(name, kind or WATCHED))
    return names


def count_names(file: TaggedFile, aliases: Aliases) -> Counts:
    counts = Counts(_names(file, aliases))
    for post in file.posts():
        counts.posts += 1
        written = [mention for mention in post.mentions if mention.type is not None]
        for name in set(map(counts.name_of, written)):
            name.posts += 1
        for name in {counts.name_of(mention) for mention in written if mention.box}:
            name.seen += 1
        for name in {counts.name_of(mention) for mention in post.mentions if mention.type is None}:
            name.spotted += 1
    return counts


def write_counts(path: Path, counts: Counts, with_bom: bool) -> None:
    rows = (
        vars(name) | {"mentions": name.spellings.total(), "variants": " | ".join(form for form, _ in name.variants())}
        for name in counts.ranked()
    )
    with atomic(path) as draft:
        write_csv(draft, rows, COLUMNS, with_bom)
