"""The one way from posts to entities: read the text, perceive the pictures, link the two.

Several threads may call it at once.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

import torch

from ..linking.cue_linker import CueLinker
from ..linking.cues.cue_looks import Looks
from ..linking.prompt_linker import PromptLinker
from ..linking.roles import Roles
from ..linking.subjects import Subject, subjects_of, watched
from ..modeling.grounders.grounder_base import Regions
from ..modeling.modeling_mner import MnerModel
from ..perception.encoders import Encoders
from ..perception.perceiver import Perceiver, Shown
from ..processing.call_options import CallOptions, check_takes_labels
from ..processing.catalogues import Catalogue
from ..processing.entities import Entity, best_first
from ..processing.entries import Entry
from ..processing.labels import Label, as_labels
from ..processing.media.post_pictures import NO_GROUNDER, OnImageError, Pictures, pictures_of
from ..processing.posts import Post
from ..processing.preprocessor import Preprocessor
from .resolving import Resolving
from .span_finder import SpanFinder
from .tagged import Tagged

OtherReader = Callable[[Post, bool], SpanFinder | None]  # for a post, with or without labels; None is the model's own
Seen = dict[int, Shown]  # a post's pictures, by their place in it
Look = tuple[int, Seen]  # a post's number, with all its still pictures or with one frame


def _in_order(*entities: Entity) -> list[Entity]:
    return sorted(entities, key=lambda entity: entity.start or 0)


class Engine:
    def __init__(
        self, model: MnerModel, processor: Preprocessor, encoders: Encoders, other_reader: OtherReader = lambda *_: None
    ) -> None:
        self.model, self.processor, self.encoders, self.other_reader = model, processor, encoders, other_reader
        self.reader = SpanFinder(model, processor, encoders.text)
        self.resolve = Resolving(self.read, self.reader, other_reader)
        self.perceiver: Perceiver | None = None
        if model.grounder is not None:
            self.perceiver = perceiver = Perceiver(model.grounder, processor.grounder_tokenizer, encoders, model.linker)
            self.roles = Roles(perceiver.phrases, self.reader.types_of)
            self.linker: CueLinker | PromptLinker = PromptLinker(perceiver, model.config.num_regions)
            if model.linker is not None:
                looks = Looks(model.linker, processor.matcher_tokenizer, encoders.names)
                self.linker = CueLinker(perceiver, looks, self.roles.of_names)

    @property
    def eyes(self) -> Perceiver:
        if self.perceiver is None:
            raise ValueError(NO_GROUNDER)
        return self.perceiver

    def pictures(self, posts: Sequence[Post], on_error: OnImageError) -> Iterator[tuple[int, Pictures]]:
        return pictures_of(posts, self.perceiver.prepare if self.perceiver else None, on_error)

    def perceive(self, pictures: Iterable[tuple[int, Pictures]]) -> Iterator[list[Look]]:
        """A batch at a time."""
        pending = iter(pictures)
        while True:
            batch, count = [], 0
            for number, own in pending:
                batch.append((number, own))
                if (count := count + len(own)) >= self.eyes.batch_size:
                    break
            if not batch:
                return
            shown = iter(self.eyes.perceive([picture for _, own in batch for picture in own.values()]))
            yield [(number, {at: next(shown) for at in own}) for number, own in batch if own]

    def lowest_score(self, post: Post, options: CallOptions, threshold: float) -> float:
        """Of a span that is worth keeping. A caller's own threshold is never undercut."""
        doubt = self.model.linker and self.model.linker.config.doubt_threshold
        is_plain = not (options.nested or options.labels or post.labels or "threshold" in options.given)
        return min(doubt, threshold) if doubt and post.images and is_plain else threshold

    def read(
        self, posts: Sequence[Post], options: CallOptions, regions: dict[int, Regions] | None = None
    ) -> list[Tagged]:
        groups: dict[tuple[SpanFinder, tuple[Label, ...] | None, float, float], list[int]] = {}
        for number, post in enumerate(posts):
            labels = options.labels if post.labels is None else as_labels(post.labels)
            reader = self.other_reader(post, bool(labels)) or self.reader
            threshold = options.threshold if "threshold" in options.given else reader.model.config.threshold
            key = (reader, labels, threshold, self.lowest_score(post, options, threshold))
            groups.setdefault(key, []).append(number)
        tagged = [Tagged(post) for post in posts]
        for (reader, labels, threshold, lowest), numbers in groups.items():
            if labels:
                check_takes_labels(reader.model.config)
            found = reader(
                [posts[number] for number in numbers],
                *(lowest, options.nested, options.handles, options.retweets),
                batch_size=options.batch_size,
                regions=[regions.get(number) for number in numbers] if regions else None,
                queries=[label.query for label in labels] if labels else None,
            )
            types = labels or reader.processor.types_of(reader.model.config)
            for number, spans in zip(numbers, found, strict=True):
                tagged[number] = Tagged.of(posts[number], types, spans, threshold)
        return tagged

    def subjects(self, one: Tagged) -> list[Subject]:
        return subjects_of(one.post.text, self.roles.mentions(one.entities, one.types))

    def people_in(self, phrases: Sequence[str]) -> list[str]:
        """The people's names that the reader finds. A description, such as "a man", is not in title case."""
        tagged = self.read(list(map(Post, phrases)), CallOptions.resolve(self.model.config, {}))
        people = (entity for one in tagged for entity in one.entities if self.roles.of_type(entity.type) == "person")
        return [entity.word for entity in people if entity.word.istitle() or entity.word.isupper()]

    def _link(
        self, tagged: Sequence[Tagged], looks: Sequence[Look], catalogue: Catalogue | None, threshold: float
    ) -> None:
        """Doubtful spans are tried on a copy of their post, so that they cannot change another entity's box."""
        listed = {entry.name: entry for entry in catalogue or ()}
        watch = self._watched(list(listed.values()))
        posts = [(tagged[number], own) for number, own in looks]
        trials = [
            (one, replace(one, entities=_in_order(*one.entities, *one.doubtful)), own)
            for one, own in posts
            if one.doubtful
        ]
        asked = [(one, self.subjects(one), own) for one, own in posts + [trial[1:] for trial in trials]]
        self._sight(asked + [(one, watch, own) for one, own in posts if watch], threshold)
        for one, _ in posts:
            for name, entity in one.pictured.items():
                one.pictured[name] = replace(entity, type=listed[name].type or entity.type, entry=listed[name])
        for one, trial, _ in trials:
            assert self.model.linker is not None  # only a linker's config makes a span doubtful
            starts, proof = {entity.start for entity in one.doubtful}, self.model.linker.config.proof_threshold
            shown = (entity for entity in trial.entities if entity.start in starts and entity.sightings)
            sure = (e for e in shown if e.sightings[0].box_cue != "person" and e.sightings[0].box_score > proof)
            confirmed = {entity.start: entity for entity in sure}
            known = {entity.start for entity in one.entities}
            one.entities = _in_order(*one.entities, *(e for start, e in confirmed.items() if start not in known))
            one.doubtful = [entity for entity in one.doubtful if entity.start not in confirmed]

    def _sight(self, asked: Sequence[tuple[Tagged, list[Subject], Seen]], threshold: float) -> None:
        requests = [
            (subjects, {at: shown for at, shown in own.items() if subjects and not shown.prepared.blank})
            for _, subjects, own in asked
        ]
        for (one, subjects, own), places in zip(asked, self.linker(requests, threshold), strict=True):
            for subject, place in (pair for pair in zip(subjects, places, strict=True) if pair[1]):
                sightings = [own[at.image_index].prepared.placed(at) for at in place]
                for at in subject.mentions:
                    one.entities[at] = replace(
                        one.entities[at], sightings=best_first(*one.entities[at].sightings, *sightings)
                    )
                if not subject.mentions:
                    known = one.pictured.get(subject.name) or Entity(
                        self.roles.types_of([subject.name])[0] or "ORG", subject.name
                    )
                    merged = best_first(*known.sightings, *sightings)
                    one.pictured[subject.name] = replace(known, score=merged[0].box_score, sightings=merged)

    def _watched(self, entries: Sequence[Entry]) -> list[Subject]:
        if entries and self.eyes.linker is None:
            raise ValueError("spot needs a model with a linker, such as a built-in one or one trained from it")
        types = self.types_of(entries)
        return [watched(entry.name, self.roles.of_type(name)) for entry, name in zip(entries, types, strict=True)]

    def types_of(self, entries: Sequence[Entry]) -> list[str]:
        """An entry with no type takes the reader's. One that the reader does not know is taken for a brand."""
        guesses = iter(self.roles.types_of([entry.name for entry in entries if not entry.type]))
        return [entry.type or next(guesses) or "ORG" for entry in entries]

    @torch.inference_mode()
    def place(
        self,
        tagged: Sequence[Tagged],
        pictures: Iterable[tuple[int, Pictures]],
        threshold: float,
        catalogue: Catalogue | None = None,
    ) -> None:
        """Gives the entities their sightings, and finds the watched names. It skips pictures that cannot tell."""
        telling = (
            (number, {at: picture for at, picture in own.items() if not picture.blank})
            for number, own in pictures
            if catalogue or tagged[number].entities or tagged[number].doubtful
        )
        for seen in self.perceive(telling):
            self._link(tagged, seen, catalogue, threshold)

    @torch.inference_mode()
    def tag(self, posts: Sequence[Post], options: CallOptions, on_error: OnImageError) -> list[Tagged]:
        config, pictures = self.model.config, self.pictures(posts, on_error)
        if not config.fusion:
            tagged = self.resolve(self.read(posts, options), options)
            self.place(tagged, pictures, options.box_threshold, options.catalogue)
            return tagged
        tagged, unread, prompts = list(map(Tagged, posts)), dict(enumerate(posts)), self.processor.visual_prompts

        def read(numbers: list[int], regions: dict[int, Regions] | None = None) -> None:
            found = self.resolve(self.read(list(map(unread.pop, numbers)), options, regions), options)
            for number, one in zip(numbers, found, strict=True):
                tagged[number] = one

        for looks in self.perceive(pictures):  # a text is read with its first picture, and no frame is kept
            first = {number: own[min(own)] for number, own in reversed(looks) if number in unread}
            regions = (self.eyes.regions(shown, prompts, config.num_regions) for shown in first.values())
            read(list(first), dict(enumerate(regions)))
            self._link(tagged, looks, options.catalogue, options.box_threshold)
        read(list(unread))
        return tagged
