"""The looks cue: how much a crop looks like a name, by the matcher. It is slow, so it runs last, on few crops."""

from collections.abc import Callable, Sequence
from unicodedata import normalize

import regex
import torch
from torch import Tensor
from transformers import PreTrainedTokenizerBase

from ...modeling.linker.modeling_linker import Linker
from ...perception.vector_cache import vector_cache
from ...processing.entities import WHOLE, Box
from ...processing.text.word_tokens import TOKENIZING
from ..candidates import Candidate, Case, Cue
from ..subjects import Subject

NAMES_PER_PASS = 16
VIEWS = ("look", "whole_look", "best_look")  # the candidate's own crop, the whole picture, and the best of all
LOOKS = Cue(tuple(f"{view}_{measure}" for view in VIEWS for measure in ("known", "logit", "lead")))
_ACCENT = regex.compile(r"(?<=\p{Latin})\p{M}+")
_CAMEL_CASE = regex.compile(r"(?<=\p{Ll}{3})(?=\p{Lu}\p{Ll})|_")


def caption_of(subject: Subject) -> str:
    if subject.is_person:
        raise ValueError("a person's name is never compared with pixels")
    name = _CAMEL_CASE.sub(" ", normalize("NFC", _ACCENT.sub("", normalize("NFD", subject.name[:200]))))
    return f"{name} logo" if subject.role == "organization" else name


class Looks:
    def __init__(self, linker: Linker, tokenizer: PreTrainedTokenizerBase, encode: Callable[[Tensor], Tensor]) -> None:
        self.linker, self.tokenizer, self.encode = linker, tokenizer, encode
        self.names = vector_cache(self._read_names)

    def _read_names(self, captions: Sequence[str]) -> Tensor:
        length = self.linker.matcher.config.text_config.max_position_embeddings
        with TOKENIZING:
            ids = self.tokenizer(list(captions), padding="max_length", truncation=True, max_length=length)["input_ids"]
        return torch.cat([self.encode(part) for part in torch.tensor(ids).split(NAMES_PER_PASS)]).float().cpu()

    def add_evidence(self, case: Case, candidates: Sequence[Candidate], crops: Sequence[Box]) -> None:
        """From these crops of the case's picture, which the perceiver has looked at."""
        numbers = sorted({candidate.subject for candidate in candidates if candidate.crop in crops})
        if not numbers:
            return
        vectors, matcher = torch.stack([case.shown.crops[box] for box in crops]), self.linker.matcher
        cosines = self.names([caption_of(case.subjects[number]) for number in numbers]) @ vectors.T  # [names,crops]
        others = self.linker.cohort.weight.float().cpu() @ vectors.T
        # Centred, so that 0, which a crop that was not scored has, is a middling value.
        leads = (cosines - others.mean(0)) / others.std(0).clamp(min=1e-3) - 2
        logits = cosines * matcher.logit_scale.exp().item() + matcher.logit_bias.item() + 8
        found = {
            number: dict(zip(crops, zip(logit, lead, strict=True), strict=True))
            for number, logit, lead in zip(numbers, logits.tolist(), leads.tolist(), strict=True)
        }
        for candidate in (candidate for candidate in candidates if candidate.subject in found):
            own = found[candidate.subject]
            seen = (candidate.crop and own.get(candidate.crop), own.get(WHOLE), max(own.values()))
            for view, pair in zip(VIEWS, seen, strict=True):
                if pair is not None:
                    candidate.evidence |= {f"{view}_known": 1, f"{view}_logit": pair[0], f"{view}_lead": pair[1]}
