"""What training and scoring must know of a corpus: what it leaves unmarked, and whose posts it shares."""

from typing import NamedTuple

from ...processing.text.words import Words


class Marks(NamedTuple):
    """What is not marked takes no loss, and is not looked for in scoring. The fields are named as call options."""

    handles: bool = True
    retweets: bool = True  # the author in `RT @name`

    def silent_words(self, words: Words) -> list[int]:
        return [at for at in words.handles if not self.handles or (not self.retweets and words.is_retweeted(at))]

    def options(self) -> dict[str, bool]:
        """The call options under which a model is scored on the corpus."""
        return {name: False for name, marked in self._asdict().items() if not marked}


EVERYTHING = Marks()
MARKS = dict.fromkeys(("twitter2015", "tweebank_ner", "tweets_labelled", "tweets_unlabelled"), Marks(handles=False))
MARKS |= dict.fromkeys(("posts", "posts_written"), Marks(retweets=False))
# These deal the same tweets out anew, so one's test posts are among the other's training posts.
_TWEETS, _RESHUFFLED = ("twitter2015", "twitter2017"), ("twitter_gmner", "fmnerg")
SHARES_POSTS_WITH = dict.fromkeys(_RESHUFFLED, _TWEETS) | dict.fromkeys(_TWEETS, _RESHUFFLED)


def marks_of(corpus: str) -> Marks:
    return MARKS.get(corpus, EVERYTHING)
