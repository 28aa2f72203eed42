"""How common a word is. A tokenizer keeps the common words whole, the commonest first."""

from functools import lru_cache
from math import log

import regex
from transformers import PreTrainedTokenizerBase

from ..processing.text.code_units import encodable

COMMONEST = 200  # about where a vocabulary's words begin
_WORD = regex.compile(r"[\p{L}\p{M}]+|\p{N}+")


class Vocabulary:
    def __init__(self, tokenizer: PreTrainedTokenizerBase) -> None:
        self._model, self._size = tokenizer.backend_tokenizer, max(tokenizer.vocab_size, 2 * COMMONEST)
        self._unknown = tokenizer.unk_token_id
        self._commonness = lru_cache(2**15)(self._look_up)

    def _look_up(self, word: str) -> float:
        """From 1 for the commonest down to 0.2, and 0 for a word in pieces."""
        encoded = self._model.encode(f" {encodable(word)}", add_special_tokens=False)
        ids = [at for at, piece in zip(encoded.ids, encoded.tokens, strict=True) if piece != "▁"]
        if len(ids) != 1 or ids[0] == self._unknown:
            return 0.0
        return 1 - 0.8 * min(log(max(ids[0], COMMONEST) / COMMONEST) / log(self._size / COMMONEST), 1)

    def as_words(self, name: str) -> list[float]:
        """How common each of its words is in lower case, where it is no name."""
        return [self._commonness(word.lower()) for word in _WORD.findall(name)] or [0.0]

    def as_names(self, name: str) -> list[float]:
        return [max(map(self._commonness, (word.capitalize(), word))) for word in _WORD.findall(name)] or [0.0]
