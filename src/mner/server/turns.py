"""Weighs posts, and cuts a request into turns, so that no request keeps a lane to itself."""

from collections.abc import Iterator, Sequence

from ..processing.posts import Post

TURN_WEIGHT = 64  # of a picture, in short posts
CHARACTERS_PER_WEIGHT = 200


def weight_of(post: Post) -> int:
    return 1 + len(post.text) // CHARACTERS_PER_WEIGHT + TURN_WEIGHT * len(post.images)


def turns_of(posts: Sequence[Post]) -> Iterator[list[Post]]:
    """The posts in order, in runs of up to TURN_WEIGHT. A post with a picture, or a long one, is a turn alone."""
    turn, weight = list[Post](), 0
    for post in posts:
        if turn and weight + weight_of(post) > TURN_WEIGHT:
            yield turn
            turn, weight = [], 0
        turn.append(post)
        weight += weight_of(post)
    if turn:
        yield turn
