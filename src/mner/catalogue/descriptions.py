"""What an entry's description says, and how near a text is to it, by a pretrained sentence encoder."""

from collections.abc import Sequence
from functools import cache
from threading import Lock

import torch
from torch import Tensor
from torch.nn import functional as F
from transformers import AutoModel, AutoTokenizer

from ..hub.quiet import quiet_loading
from ..linking.subjects import ROLES
from ..perception.vector_cache import Recent
from ..processing.batching import TOKENS_PER_BATCH, length_batches, mask_of, pad
from ..processing.text.code_units import encodable
from ..processing.type_words import ROLE_OF_WORD

REPO, REVISION = "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
MAX_TOKENS = 128
RIDGE, SHARPNESS = 1.0, 8.0
_ROLE_WORDS = [word for word in ROLE_OF_WORD if len(word) > 3 and word.isascii() and word not in ("pers", "misc")]


class SentenceEncoder:
    def __init__(self) -> None:
        try:
            with quiet_loading():
                self.model = AutoModel.from_pretrained(REPO, revision=REVISION, dtype=torch.float32).eval()
                self.tokenizer = AutoTokenizer.from_pretrained(REPO, revision=REVISION)
        except OSError as error:
            raise OSError(
                f"cannot download {REPO} (90 MB), which reads a catalogue's descriptions; run this once with the Hub "
                "in reach, or leave out the descriptions"
            ) from error
        self._lock = Lock()  # a tokenizer changes its own settings when it truncates or pads
        self.remembered = Recent[Tensor](self)
        words = self(_ROLE_WORDS)
        self._centre = words.mean(0)
        roles = F.one_hot(torch.tensor([ROLES.index(ROLE_OF_WORD[word]) for word in _ROLE_WORDS])).float()
        words, roles = words - self._centre, roles - roles.mean(0)
        self._to_roles = words.T @ torch.linalg.solve(words @ words.T + RIDGE * torch.eye(len(words)), roles)

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> Tensor:
        """[N,D] unit vectors."""
        with self._lock:
            ids = self.tokenizer(encodable(list(texts)), truncation=True, max_length=MAX_TOKENS)["input_ids"]
        vectors = torch.empty(len(ids), self.model.config.hidden_size)
        for rows in length_batches(list(map(len, ids)), None, TOKENS_PER_BATCH):
            mask = mask_of(batch := [ids[row] for row in rows])
            states = self.model(input_ids=pad(batch), attention_mask=mask).last_hidden_state
            vectors[rows] = F.normalize((states * mask[..., None]).sum(1), dim=-1)
        return vectors

    def roles(self, vector: Tensor) -> dict[str, float]:
        """How likely a description is one of a person, an organization, a place or a thing. It is a ridge regression
        from the words for each of those."""
        return dict(zip(ROLES, (SHARPNESS * (vector - self._centre) @ self._to_roles).softmax(0).tolist(), strict=True))


_loading, _load = Lock(), cache(SentenceEncoder)


def sentence_encoder() -> SentenceEncoder:
    with _loading:
        return _load()
