"""What a corpus leaves unmarked by convention. Training takes no loss there, and scoring looks for nothing there."""

from typing import NamedTuple

from ...processing.text.words import Words


class Marks(NamedTuple):
    """The fields are named as the call options that they settle."""

    handles: bool = True
    retweets: bool = True  # the author in `RT @name`

    def silent_words(self, words: Words) -> list[int]:
        return [at for at in words.handles if not self.handles or (not self.retweets and words.is_retweeted(at))]

    def options(self) -> dict[str, bool]:
        """The call options under which a model is scored on the corpus."""
        return {name: False for name, marked in self._asdict().items() if not marked}


EVERYTHING = Marks()
MARKS = {"twitter2015": Marks(handles=False), "tweebank_ner": Marks(handles=False), "posts": Marks(retweets=False)}


def marks_of(corpus: str) -> Marks:
    return MARKS.get(corpus, EVERYTHING)
