"""The one way from posts to entities: read the text, perceive the pictures, link the two.

Several threads may call it at once.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

import torch

from ..linking.cue_linker import CueLinker
from ..linking.cues.cue_looks import Looks
from ..linking.prompt_linker import PromptLinker
from ..linking.roles import Roles
from ..modeling.grounders.grounder_base import Regions
from ..modeling.modeling_mner import MnerModel
from ..perception.encoders import Encoders
from ..perception.perceiver import Perceiver
from ..processing.call_options import CallOptions, check_takes_labels
from ..processing.labels import Label, as_labels
from ..processing.media.post_pictures import NO_GROUNDER, OnImageError, Pictures, pictures_of
from ..processing.posts import Post
from ..processing.preprocessor import Preprocessor
from .entry_vectors import EntryVectors
from .picture_reading import read_pictures
from .placing import Placer, Seen
from .resolving import Resolving
from .span_finder import SpanFinder
from .spotter import Search, Spotter
from .tagged import Tagged

OtherReader = Callable[[Post, bool], SpanFinder | None]  # for a post, with or without labels; None is the model's own
Look = tuple[int, Seen]  # a post's number, and what was perceived of it at one time
NO_LINKER = "looking for names in a picture needs a model with a linker, such as a built-in one or one trained from it"


class Engine:
    def __init__(
        self, model: MnerModel, processor: Preprocessor, encoders: Encoders, other_reader: OtherReader = lambda *_: None
    ) -> None:
        self.model, self.processor, self.encoders, self.other_reader = model, processor, encoders, other_reader
        self.reader = SpanFinder(model, processor, encoders.text)
        self.resolve = Resolving(self.read, self.reader, other_reader)
        self.perceiver: Perceiver | None = None
        self.spotter: Spotter | None = None
        if model.grounder is not None:
            self.perceiver = perceiver = Perceiver(model.grounder, processor.grounder_tokenizer, encoders, model.linker)
            self.roles = roles = Roles(perceiver.phrases, self.resolve.types_of_names)
            self.linker: CueLinker | PromptLinker = PromptLinker(perceiver, model.config.num_regions)
            if model.linker is not None:
                looks = Looks(model.linker, processor.matcher_tokenizer, encoders.names)
                self.linker = CueLinker(perceiver, looks, roles.of_names)
                entries = EntryVectors(self.linker, roles, encoders.store)
                self.spotter = Spotter(self.linker, roles, entries, partial(read_pictures, self._read_blocks, roles))
            self.placer = Placer(self.linker, roles)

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
        self,
        posts: Sequence[Post],
        options: CallOptions,
        regions: dict[int, Regions] | None = None,
        samples: Sequence[Post] | None = None,
    ) -> list[Tagged]:
        """`samples` tell each post's language, in place of its own text."""
        groups: dict[tuple[SpanFinder, tuple[Label, ...] | None, float, float], list[int]] = {}
        for number, post in enumerate(posts):
            labels = options.labels if post.labels is None else as_labels(post.labels)
            reader = self.other_reader(samples[number] if samples else post, bool(labels)) or self.reader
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

    def _read_blocks(self, posts: Sequence[Post], options: CallOptions, samples: Sequence[Post]) -> list[Tagged]:
        return self.resolve(self.read(posts, options, samples=samples), options, samples=samples)

    def people_in(self, phrases: Sequence[str]) -> list[str]:
        """The people's names that the reader finds. A description, such as "a man", is not in title case."""
        tagged = self.read(list(map(Post, phrases)), CallOptions.resolve(self.model.config, {}))
        people = (entity for one in tagged for entity in one.entities if self.roles.of_type(entity.type) == "person")
        return [entity.word for entity in people if entity.word.istitle() or entity.word.isupper()]

    def _link(self, tagged: Sequence[Tagged], looks: Sequence[Look], options: CallOptions, spots: bool) -> None:
        telling = [
            (tagged[number], {at: shown for at, shown in seen.items() if not shown.prepared.blank})
            for number, seen in looks
        ]
        searches = [
            Search(one, at, shown, every_name)
            for one, seen in telling
            if spots and ((every_name := options.names_pictures_of(one.post.text)) or options.catalogue)
            for at, shown in seen.items()
        ]
        if searches and self.spotter is None and (options.picture_names or options.catalogue):
            raise ValueError(NO_LINKER)
        if self.model.linker and "text" in self.model.linker.config.cues:
            looked_at = [shown for one, seen in telling if one.entities or one.doubtful for shown in seen.values()]
            self.eyes.read_all(list(dict.fromkeys([*looked_at, *(search.shown for search in searches)])))
        is_shown = any(entity.entry and entity.entry.examples for one, _ in telling for entity in one.entities)
        listed = self.spotter.entries(options.catalogue) if self.spotter and options.catalogue and is_shown else None
        self.placer(telling, options.box_threshold, listed)
        if self.spotter and searches:
            self.spotter(searches, options)

    @torch.inference_mode()
    def place(
        self,
        tagged: Sequence[Tagged],
        pictures: Iterable[tuple[int, Pictures]],
        options: CallOptions,
        spots: bool = True,
    ) -> None:
        """Gives the entities their sightings and, with `spots`, finds the names that the options ask for beside them.

        It skips pictures that cannot tell.
        """

        def asks(one: Tagged) -> bool:
            wants_more = spots and (options.catalogue or options.names_pictures_of(one.post.text))
            return bool(one.entities or one.doubtful or wants_more)

        telling = (
            (number, {at: picture for at, picture in own.items() if not picture.blank})
            for number, own in pictures
            if asks(tagged[number])
        )
        for looks in self.perceive(telling):
            self._link(tagged, looks, options, spots)

    @torch.inference_mode()
    def tag(self, posts: Sequence[Post], options: CallOptions, on_error: OnImageError) -> list[Tagged]:
        config, pictures = self.model.config, self.pictures(posts, on_error)
        if not config.fusion:
            self.place(tagged := self.resolve(self.read(posts, options), options), pictures, options)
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
            self._link(tagged, looks, options, spots=True)
        read(list(unread))
        return tagged
