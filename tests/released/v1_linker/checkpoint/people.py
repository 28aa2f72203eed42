"""The people cue. Only the layout and written text place a person: this module sees no name, and no pixel."""

from collections.abc import Callable, Iterator, Sequence
from math import log

from .evidence import Candidate, Corners, area, share_inside
from .scene import Scene
from .written_names import Match, Writing, around

MAX_PEOPLE, MAX_CAPTIONS = 4, 6
MIN_CAPTION_QUALITY, CAPTION_REACH, CAPTION_SHARE = 0.4, 0.2, 0.6
CAPTION_WORDS = range(2, 5)
NamesPeople = Callable[[list[str]], list[bool]]  # for each line of text, whether it is a person's name


def _person_at(writing: Corners, people: Sequence[Corners]) -> int | None:
    """The person that the writing is on, above or below, unless it runs across several."""
    middle = (writing[0] + writing[2]) / 2
    near = [
        at
        for at, (left, top, right, bottom) in enumerate(people)
        if share_inside(writing, (left, top - CAPTION_REACH, right, bottom + CAPTION_REACH)) >= CAPTION_SHARE
    ]
    return min(near, key=lambda at: abs((people[at][0] + people[at][2]) / 2 - middle), default=None)


def _captioned_by_others(
    people: Sequence[Corners], writing: Writing, known: Sequence[Corners], names_people: NamesPeople
) -> set[int]:
    """The people next to a written name that the post does not hold."""
    captions = {}
    for line in writing.lines:
        text, box = " ".join(word.text for word in line), around(line)
        is_known = any(share_inside(match, box) > 0.5 or share_inside(box, match) > 0.5 for match in known)
        could_be_name = len(line) in CAPTION_WORDS and all(word.text[:1].isupper() for word in line)
        if could_be_name and not is_known and (at := _person_at(box, people)) is not None:
            captions[text] = at
    texts = list(captions)[:MAX_CAPTIONS]
    return {captions[text] for text, is_name in zip(texts, texts and names_people(texts), strict=True) if is_name}


def people_candidates(
    scene: Scene, writing: Writing, matches: dict[int, list[Match]], shown_in_all: int, names_people: NamesPeople
) -> Iterator[Candidate]:
    """`matches` holds, for each person that the post names, where that name is written in this picture."""
    people = scene.people[:MAX_PEOPLE]
    if not people or not matches:
        return
    captioned = {
        subject: {_person_at(match.box, people) for match in found if match.quality >= MIN_CAPTION_QUALITY} - {None}
        for subject, found in matches.items()
    }
    known = [match.box for found in matches.values() for match in found]
    strangers = _captioned_by_others(people, writing, known, names_people)
    for subject, own in captioned.items():
        taken = strangers.union(*(theirs for other, theirs in captioned.items() if other != subject))
        settled = own - taken
        if not settled and len(matches) > 1 and shown_in_all > 1:
            continue  # nothing but a face could tell who is who
        for at, box in enumerate(people):
            if at in settled or not (settled or at in taken - own):
                faces = [area(face) for face in scene.faces if share_inside(face, box) > 0.8]
                evidence = {
                    "cue_person": 1.0,
                    "own_face": max(faces, default=0) ** 0.5,
                    "share_of_largest": area(box) / max(map(area, people)),
                    "named_here": float(at in own),
                }
                if at in settled and len(settled) == 1:  # as good as one named and one shown
                    evidence |= {"one_shown": 1, "people_shown": log(2), "behind_best_person": 0, "share_of_largest": 1}
                    evidence |= {"alone_in_role": 1, "first_in_role": 1, "named_in_role": log(2)}
                yield Candidate(subject, box, "person", evidence)
