"""The people cue. Only the layout and written text place a person: this module sees no name, and no pixel."""

from collections.abc import Iterator, Sequence

from ...processing.entities import Box
from ...processing.names import name_words
from ..candidates import Candidate, Case, Cue, Evidence
from ..written_names import around

MAX_PEOPLE, MAX_CAPTIONS = 4, 6
MIN_CAPTION_QUALITY, CAPTION_REACH, CAPTION_SHARE = 0.4, 0.2, 0.6
CAPTION_WORDS = range(2, 5)


def _person_at(writing: Box, people: Sequence[Box]) -> int | None:
    """The person that the writing is on, above or below, unless it runs across several."""
    near = [
        at
        for at, (left, top, right, bottom) in enumerate(people)
        if writing.share_inside(Box(left, top - CAPTION_REACH, right, bottom + CAPTION_REACH)) >= CAPTION_SHARE
    ]
    return min(near, key=lambda at: abs(people[at].xmin + people[at].xmax - writing.xmin - writing.xmax), default=None)


def _captioned_by_others(case: Case, people: Sequence[Box], known: Sequence[Box]) -> set[int]:
    """The people next to a written name that the post does not hold. Before a surname that it holds may stand a
    title or a slip, so such a line rules no one out."""
    captions, surnames = {}, {name_words(one.name)[-1:] for one in case.subjects if one.is_person}
    for line in case.writing.lines:
        text, box = " ".join(word.text for word in line), around(line)
        is_known = any(match.share_inside(box) > 0.5 or box.share_inside(match) > 0.5 for match in known)
        could_be_name = len(line) in CAPTION_WORDS and all(word.text[:1].isupper() for word in line)
        is_known = is_known or name_words(text)[-1:] in surnames
        if could_be_name and not is_known and (at := _person_at(box, people)) is not None:
            captions[text.title()] = at
    texts = list(captions)[:MAX_CAPTIONS]
    # After a rank or a slip, as in "Cmdr Okafor", the reader may know only the last word for a person's name.
    roles = zip(case.roles_of(texts), case.roles_of([text.split()[-1] for text in texts]), strict=True)
    return {captions[text] for text, own in zip(texts, roles, strict=True) if "person" in own}


def _propose(case: Case) -> Iterator[Candidate]:
    scene = case.shown.scene
    matches = {at: case.matches[at] for at, one in enumerate(case.subjects) if one.is_person and one.mentions}
    if not matches or not (people := scene.people[:MAX_PEOPLE]):
        return
    captioned = {
        subject: {_person_at(match.box, people) for match in found if match.quality >= MIN_CAPTION_QUALITY} - {None}
        for subject, found in matches.items()
    }
    strangers = _captioned_by_others(case, people, [match.box for found in matches.values() for match in found])
    is_frame = case.shown.prepared.time is not None  # a clip's other frames may show other people
    for subject, own in captioned.items():
        taken = strangers.union(*(theirs for other, theirs in captioned.items() if other != subject))
        settled = own - taken
        if not settled and (is_frame or len(matches) > 1 and case.people_in_post > 1):
            continue  # nothing but a face could tell who is who
        for at, box in enumerate(people):
            if at in settled or not (settled or at in taken - own):
                evidence = {
                    "cue_person": 1.0,
                    "own_face": max((face.area for face in scene.faces if face.share_inside(box) > 0.8), default=0)
                    ** 0.5,
                    "share_of_largest": box.area / max(other.area for other in people),
                    "named_here": at in own,
                    "named_only_here": settled == {at},
                }
                yield Candidate(subject, box, "person", evidence)


def _describe(case: Case, candidate: Candidate) -> Evidence:
    is_caption = candidate.cue == "text" and case.subjects[candidate.subject].is_person
    return {"beside_a_person": is_caption and _person_at(candidate.box, case.shown.scene.people) is not None}


FEATURES = ("cue_person", "own_face", "share_of_largest", "named_here", "named_only_here", "beside_a_person")
PEOPLE = Cue(FEATURES, _propose, _describe)
