"""Has a reader find the names in pictures' words, a block of lines at a time."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ..linking.candidates import ReadName
from ..linking.roles import Roles
from ..perception.blocks import Block, blocks_of
from ..processing.call_options import CallOptions
from ..processing.posts import Post
from .spotter import Search
from .tagged import Tagged

LOWEST_SCORE = 0.1  # of a span that the namer gets to judge
LEGIBLE, MIN_LETTERS = 0.95, 2  # the OCR's confidence in a block that can tell the picture's language
Read = Callable[[Sequence[Post], CallOptions, Sequence[Post]], list[Tagged]]  # the last tell the posts' languages


def _language_sample(blocks: Sequence[Block]) -> str:
    """One reader takes a whole picture, since a block is too short to tell a language, and a slip looks foreign."""
    return "\n".join(block.text for block in blocks if min(word.confidence for word in block.words) >= LEGIBLE)


def read_pictures(read: Read, roles: Roles, searches: Sequence[Search], options: CallOptions) -> list[list[ReadName]]:
    each = [blocks_of(search.shown.words) for search in searches]
    posts, samples = list[Post](), list[Post]()
    for search, blocks in zip(searches, each, strict=True):
        posts += [Post(block.text, labels=search.post.post.labels) for block in blocks]
        samples += [Post(_language_sample(blocks))] * len(blocks)
    low = replace(options, threshold=LOWEST_SCORE, nested=False, given=options.given | {"threshold"})
    tagged, readings = iter(read(posts, low, samples)), []
    for blocks in each:
        reading = []
        for block, one in zip(blocks, tagged, strict=False):
            for entity, mention in zip(one.entities, roles.mentions(one.entities, one.types), strict=True):
                if sum(map(str.isalnum, entity.word)) >= MIN_LETTERS:
                    words = block.words_in(entity.start or 0, entity.end or 0)
                    reading.append(ReadName(entity, mention.role, words, block))
        readings.append(reading)
    return readings
