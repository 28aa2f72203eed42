"""Many names, looked up from the side of a picture's words, in time that does not grow with their number."""

from collections.abc import Iterator, Sequence

from .written_letters import Letters
from .written_lookalikes import MIN_SLIP_LETTERS, length_of
from .written_names import Writing, whole_form

END_LETTERS, MIN_LETTERS_FOR_ENDS = 6, 9
MOST_HOLDERS = 32  # a trace that more names leave points to none of them


def _traces(key: str) -> set[str]:
    """Two keys share a trace if one slip parts them, or if they are long and start or end alike."""
    if length_of(key) < MIN_SLIP_LETTERS:
        return set()
    ends = {f"{key[:END_LETTERS]}…", f"…{key[-END_LETTERS:]}"} if len(key) >= MIN_LETTERS_FOR_ENDS else set()
    return {key, *ends, *(key[:at] + key[at + 1 :] for at in range(len(key)))}


class NameIndex:
    def __init__(self, names: Sequence[str]) -> None:
        self._forms = {number: form for number, name in enumerate(names) if (form := whole_form(name))}
        self._by_key: dict[str, list[int]] = {}
        for number, form in self._forms.items():
            self._by_key.setdefault(form.key, []).append(number)
        holders: dict[str, list[str]] = {}
        for key in self._by_key:
            for trace in _traces(key):
                holders.setdefault(trace, []).append(key)
        self._by_trace = {trace: keys for trace, keys in holders.items() if len(keys) <= MOST_HOLDERS}
        self._longest = max(map(len, self._by_key), default=0)

    def _candidates(self, letters: Letters) -> Iterator[tuple[str, range]]:
        for start in range(len(letters.text)):
            for stop in range(start + 1, min(start + self._longest, len(letters.text)) + 1):
                if (key := letters.text[start:stop]) in self._by_key:
                    yield key, range(start, stop)
        for number in range(len(letters.words)):
            for run in letters.runs_from(number, self._longest * 4 // 3):
                near = {key for trace in _traces(letters.key(run)) for key in self._by_trace.get(trace, ())}
                yield from ((key, run) for key in near)

    def written_in(self, writing: Writing) -> list[int]:
        """The numbers of the names that are written whole, or with slips, in the order in which they were given."""
        found: set[int] = set()
        for key, stretch in self._candidates(writing.letters):
            unseen = (number for number in self._by_key[key] if number not in found)
            found.update([number for number in unseen if writing.likeness(self._forms[number], stretch)])
        return sorted(found)
