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
MEASURES = ("logit", "lead", "rank", "share")
LOOKS = Cue(tuple(f"{view}_{measure}" for view in VIEWS for measure in ("known", *MEASURES)))
SAME_NAME = 0.95  # the cosine of two names' vectors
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

    def _vectors(self, subjects: Sequence[Subject]) -> Tensor:
        new = [caption_of(one) for one in subjects if one.vector is None]
        fresh = iter(self.names(new) if new else ())
        return torch.stack([next(fresh) if one.vector is None else one.vector for one in subjects])

    def _measures(self, names: Tensor, crops: Tensor) -> Tensor:
        """[N,K,MEASURES]. All but the first compare a name with the cohort, which holds the well-known logos."""
        matcher, cohort = self.linker.matcher, self.linker.cohort.weight.detach().float().cpu()
        cosines, others, scale = names @ crops.T, cohort @ crops.T, matcher.logit_scale.exp().item()
        # Centred, so that 0, which a crop that was not scored has, is a middling value.
        logits = cosines * scale + matcher.logit_bias.item() + 8
        leads = (cosines - others.mean(0)) / others.std(0).clamp(min=1e-3) - 2
        gaps = (scale * (others - cosines[:, None])).masked_fill((names @ cohort.T > SAME_NAME)[..., None], -torch.inf)
        ranks, shares = 3 - (gaps > 0).sum(1).log1p(), 6 - gaps.logsumexp(1).clamp(-6, 12)
        return torch.stack([logits, leads, ranks, shares], dim=-1)

    def add_evidence(self, case: Case, candidates: Sequence[Candidate], crops: Sequence[Box]) -> None:
        """From these crops of the case's picture, which the perceiver has looked at."""
        numbers = sorted({candidate.subject for candidate in candidates if candidate.crop in crops})
        if not numbers:
            return
        names = self._vectors([case.subjects[number] for number in numbers])
        measures = self._measures(names, torch.stack([case.shown.crops[box] for box in crops])).tolist()
        found = {number: dict(zip(crops, own, strict=True)) for number, own in zip(numbers, measures, strict=True)}
        for candidate in (candidate for candidate in candidates if candidate.subject in found):
            own = found[candidate.subject]
            seen = (candidate.crop and own.get(candidate.crop), own.get(WHOLE), max(own.values()))
            for view, values in zip(VIEWS, seen, strict=True):
                if values is not None:
                    candidate.evidence[f"{view}_known"] = 1
                    candidate.evidence |= {
                        f"{view}_{name}": value for name, value in zip(MEASURES, values, strict=True)
                    }
