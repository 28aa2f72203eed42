"""Gives boxes by a learned linker: the cues propose, the linker scores, and the best pairs are taken first."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import log

import torch
from torch import Tensor

from .configuration_mner import MnerConfig
from .evidence import Candidate, Corners, Mention, Subject, area, overlap, share_inside, subjects_of
from .looks import Looks
from .people import people_candidates
from .roles import listed_role
from .scene import PROMPTS, Scene
from .scene_text import WrittenWord, read_words
from .things import logo_around, thing_candidates
from .visibility import add_text_evidence
from .written_names import Match, Writing
from .queries import VISUAL_PROMPTS
from .box_finder import BoxFinder, Placed
from .linking import SAME_REGION_IOU, same_thing
from .region_finder import PreparedImage, RegionFinder

MAX_CACHED_NAMES = 20_000
LIKELY = 0.4
CERTAIN = 0.95  # no crop is scored for an entity that already has a box this likely
TypesOf = Callable[[list[str]], list[str | None]]  # for each text, the reader's type if the text is a name


@dataclass
class Seen:
    """One picture of a post, with what the cues found in it."""

    prepared: PreparedImage
    scene: Scene
    writing: Writing


def evidence_table(candidates: Sequence[Candidate], features: Sequence[str]) -> Tensor:
    """[C,F]"""
    return torch.tensor([[candidate.evidence.get(name, 0.0) for name in features] for candidate in candidates])


def _written_evidence(box: Corners, matches: Sequence[Match]) -> dict[str, float]:
    """What the written name says for any box: one around it may be its logo, or the thing that it is printed on."""
    evidence = {"written_anywhere": matches[0].quality} if matches else {}
    if inside := [match for match in matches if share_inside(match.box, box) > 0.7]:
        evidence["written_inside"] = inside[0].quality
        evidence["written_fills"] = inside[0].quality * min(area(inside[0].box) / max(area(box), 1e-9), 1) ** 0.5
    return evidence


def assign(subjects: Sequence[Subject], candidates: Sequence[Candidate], threshold: float) -> dict[int, Candidate]:
    """Each subject's box. Two different things never share one."""

    def clashes(one: Candidate, other: Candidate) -> bool:
        ours, theirs = subjects[one.subject], subjects[other.subject]
        is_same = not (ours.is_person or theirs.is_person) and same_thing(ours.name, theirs.name)
        return one.image == other.image and overlap(one.box, other.box) > SAME_REGION_IOU and not is_same

    # A name tag or a caption tells which person is meant, and the box belongs on that person.
    in_person = {c.subject for c in candidates if c.evidence.get("named_here") and c.score >= max(threshold, LIKELY)}
    candidates = [c for c in candidates if c.cue == "person" or c.subject not in in_person]
    chosen: dict[int, Candidate] = {}
    for candidate in sorted((c for c in candidates if c.score >= threshold), key=lambda c: -c.score):
        if candidate.subject not in chosen and not any(clashes(candidate, other) for other in chosen.values()):
            chosen[candidate.subject] = candidate
    return chosen


class CueBoxFinder(BoxFinder):
    def __init__(self, regions: RegionFinder, config: MnerConfig, looks: Looks, types_of: TypesOf) -> None:
        super().__init__(regions, config)
        self.looks, self.linker, self.types_of = looks, looks.linker, types_of
        self.roles_of_names: dict[str, str] = {}

    @property
    def cues(self) -> Collection[str]:
        return self.linker.config.cues

    def read(self, prepared: PreparedImage) -> list[WrittenWord]:
        """Caches override this."""
        return read_words(prepared.picture)

    def roles_of(self, names: list[str]) -> list[str]:
        """For names that come with no type. One that the reader does not know is taken for a brand."""
        if len(self.roles_of_names) > MAX_CACHED_NAMES:
            self.roles_of_names = {}
        known = self.roles_of_names
        if new := [name for name in dict.fromkeys(names) if name not in known]:
            for name, type_name in zip(new, self.types_of(new), strict=True):
                known[name] = self.role_of(type_name or "ORG")
        return [known[name] for name in names]

    def mentions(self, text: str, spans: Sequence[tuple[int, int, str]], prompts: Mapping[str, str]) -> list[Mention]:
        """Where a type's role is only guessed, a name that the reader knows for a person's is treated as one."""
        found = super().mentions(text, spans, prompts)
        unsure = [at for at, one in enumerate(found) if one.role != "person" and listed_role(one.type_name) is None]
        for at, role in zip(unsure, self.roles_of([found[at].name_in(text) for at in unsure]), strict=True):
            found[at] = found[at]._replace(role=role) if role == "person" else found[at]
        return found

    def look_at(self, prepared: PreparedImage, subjects: Sequence[Subject]) -> Seen:
        things = [subject for subject in subjects if not subject.is_person]
        phrases = list(dict.fromkeys(phrase for subject in things for phrase in (subject.prompt, subject.phrase)))
        boxes, scores = self.regions.score_all(prepared, self.phrases(PROMPTS + phrases))
        return Seen(
            prepared, Scene(boxes, scores, phrases), Writing(self.read(prepared) if "text" in self.cues else [])
        )

    def _proposals(
        self, seen: Seen, subjects: Sequence[Subject], matches: list[list[Match]], shown: int
    ) -> Iterator[Candidate]:
        for number, subject in enumerate(subjects):
            wordmarks = []
            for rank, match in enumerate(matches[number]):
                evidence = match.evidence | {"cue_text": 1.0, "first_written": float(rank == 0)}
                may_be_logo = subject.role == "organization" and subject.has_looks
                if may_be_logo and (logo := logo_around(seen.scene, match.box)):
                    wordmarks.append(match.box)
                    yield Candidate(number, logo, "logo", evidence | {"written_on_logo": 1.0})
                else:
                    yield Candidate(number, match.box, "text", evidence)
            for thing in thing_candidates(seen.scene, number, subject) if subject.has_looks else ():
                if all(overlap(thing.box, wordmark) < SAME_REGION_IOU for wordmark in wordmarks):
                    yield thing
        if "people" in self.cues:
            named = {at: matches[at] for at, one in enumerate(subjects) if one.is_person and one.mentions}

            def names_people(lines: list[str]) -> list[bool]:
                return [role == "person" for role in self.roles_of([line.title() for line in lines])]

            yield from people_candidates(seen.scene, seen.writing, named, shown, names_people)

    def candidates(self, seen: Seen, subjects: Sequence[Subject], shown: int) -> list[Candidate]:
        """All the evidence but the crops'. `shown` counts the people in all the post's pictures."""
        scene, matches = seen.scene, [seen.writing.find(subject.name) for subject in subjects]
        found = list(self._proposals(seen, subjects, matches, shown))
        for candidate in found:
            subject, box = subjects[candidate.subject], candidate.box
            evidence = scene.evidence_at(box) | subject.evidence | _written_evidence(box, matches[candidate.subject])
            evidence |= {f"role_{subject.role}": 1.0, "lines": log(1 + len(seen.writing.lines))}
            if not subject.is_person:
                for kind, row in (("name", scene.rows[subject.phrase]), ("prompt", scene.rows[subject.prompt])):
                    here, best = scene.scores_at(box)[row], scene.best_scores[row]
                    evidence |= {f"best_{kind}": best + 4, f"behind_best_{kind}": max(here - best, -4)}
                evidence["name_words"] = log(1 + len(subject.name.split()))
            candidate.evidence = evidence | candidate.evidence
        return found

    def _score(self, candidates: Sequence[Candidate]) -> None:
        if candidates:
            table = evidence_table(candidates, self.linker.config.features).to(self.linker.device)
            for candidate, score in zip(candidates, self.linker(table).tolist(), strict=True):
                candidate.score = score

    def _look_closer(self, seen: Seen, subjects: Sequence[Subject], candidates: list[Candidate]) -> None:
        """Scores the few crops that could change the answer, for the names that they could change it for."""
        config, certain = self.linker.config, {c.subject for c in candidates if c.score >= CERTAIN}
        hopeful = [
            candidate
            for candidate in sorted(candidates, key=lambda candidate: -candidate.score)
            if candidate.crop and candidate.subject not in certain
            # A name on a watch list is unlikely in any one picture, so only its looks can find it.
            if candidate.score >= config.crop_threshold or not subjects[candidate.subject].mentions
        ]
        if crops := list(dict.fromkeys(c.crop for c in hopeful if c.crop))[: config.max_crops]:
            asked = {candidate.subject for candidate in hopeful if candidate.crop in crops}
            again = [candidate for candidate in candidates if candidate.subject in asked]
            self.looks.add_evidence(subjects, again, self.looks.crops(seen.prepared.picture, seen.scene.faces, crops))
            self._score(again)

    def _place(self, subjects: Sequence[Subject], images: Sequence[PreparedImage], threshold: float) -> list[Placed]:
        pictures = {
            at: self.look_at(image, subjects) for at, image in enumerate(images) if subjects and not image.blank
        }
        shown, candidates = sum(seen.scene.people_shown for seen in pictures.values()), []
        for number, seen in pictures.items():
            self._score(found := self.candidates(seen, subjects, shown))
            if "looks" in self.cues:
                self._look_closer(seen, subjects, found)
            for candidate in found:
                candidate.image = number
            candidates += found
        placed = [Placed()] * len(subjects)
        for number, best in assign(subjects, candidates, threshold).items():
            placed[number] = Placed(images[best.image].box(torch.tensor(best.box)), best.score, best.cue, best.image)
        return placed

    def subjects(self, text: str, mentions: Sequence[Mention]) -> list[Subject]:
        subjects = subjects_of(text, mentions)
        add_text_evidence(text, mentions, subjects, self.linker.prior.weight[:, 0].float().cpu())
        return subjects

    def link(
        self, text: str, mentions: Sequence[Mention], images: Sequence[PreparedImage], threshold: float
    ) -> list[Placed]:
        subjects = self.subjects(text, mentions)
        placed = zip(subjects, self._place(subjects, images, threshold), strict=True)
        by_mention = {at: place for subject, place in placed for at in subject.mentions}
        return [by_mention[at] for at in range(len(mentions))]

    def spot(self, names: Sequence[str], images: Sequence[PreparedImage], threshold: float) -> list[Placed]:
        return self._place(list(map(watched, names, self.roles_of(list(names)))), images, threshold)


def watched(name: str, role: str) -> Subject:
    """A name that no text mentions. If it is a person's, only writing can place it."""
    prompt = VISUAL_PROMPTS[{"organization": "ORG", "place": "LOC"}.get(role, "MISC")]
    return Subject(name, role, prompt, evidence={"unmentioned": 1.0})
