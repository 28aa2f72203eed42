"""The looks cue: how much a crop looks like a name, by SigLIP. Faces are painted over first."""

from collections.abc import Sequence
from unicodedata import normalize

import regex
import torch
from PIL import Image, ImageDraw
from torch import Tensor
from torchvision.transforms.functional import pil_to_tensor
from transformers import PreTrainedTokenizerBase

from .fast_linear import fast_linear
from .modeling_linker import Linker
from .vector_cache import VectorCache
from .evidence import WHOLE, Candidate, Corners, Subject, grown

CROP_MARGIN, FACE_MARGIN = 0.15, 0.15
NAMES_PER_PASS = 16
GREY = (128, 128, 128)
_ACCENT = regex.compile(r"(?<=\p{Latin})\p{M}+")
_CAMEL_CASE = regex.compile(r"(?<=\p{Ll}{3})(?=\p{Lu}\p{Ll})|_")


def caption_of(subject: Subject) -> str:
    if subject.is_person:
        raise ValueError("a person's name is never compared with pixels")
    name = _CAMEL_CASE.sub(" ", normalize("NFC", _ACCENT.sub("", normalize("NFD", subject.name[:200]))))
    return f"{name} logo" if subject.role == "organization" else name


def without_faces(picture: Image.Image, faces: Sequence[Corners]) -> Image.Image:
    """So that a person's name that was taken for another type cannot be matched to a face either."""
    painted = picture.copy()
    for face in faces:
        corners = [edge * side for edge, side in zip(grown(face, FACE_MARGIN), picture.size * 2, strict=True)]
        ImageDraw.Draw(painted).rectangle(corners, GREY)
    return painted


class Looks:
    def __init__(self, linker: Linker, tokenizer: PreTrainedTokenizerBase) -> None:
        self.linker, self.tokenizer = linker, tokenizer
        self.names = VectorCache(self._read_names)

    def crop_pass(self, pixel_values: Tensor) -> Tensor:
        """Backends and caches override this, and `name_pass`."""
        with fast_linear(self.linker.device):
            return self.linker.encode_crops(pixel_values.to(self.linker.device, self.linker.dtype))

    def name_pass(self, input_ids: Tensor) -> Tensor:
        with fast_linear(self.linker.device):
            return self.linker.encode_names(input_ids.to(self.linker.device))

    def _read_names(self, captions: Sequence[str]) -> Tensor:
        length = self.linker.matcher.config.text_config.max_position_embeddings
        ids = self.tokenizer(list(captions), padding="max_length", truncation=True, max_length=length)["input_ids"]
        return torch.cat([self.name_pass(part) for part in torch.tensor(ids).split(NAMES_PER_PASS)]).float().cpu()

    def crops(self, picture: Image.Image, faces: Sequence[Corners], boxes: Sequence[Corners]) -> dict[Corners, Tensor]:
        """Each box's vector, from one batch."""
        painted, size, pixels = without_faces(picture, faces), self.linker.config.crop_size, []
        for box in boxes:
            left, top, right, bottom = (
                e * side for e, side in zip(grown(box, CROP_MARGIN), picture.size * 2, strict=True)
            )
            pixels.append(
                pil_to_tensor(painted.resize((size, size), Image.Resampling.BICUBIC, (left, top, right, bottom)))
            )
        return dict(zip(boxes, self.crop_pass(torch.stack(pixels) / 127.5 - 1).float().cpu(), strict=True))

    def add_evidence(
        self, subjects: Sequence[Subject], candidates: Sequence[Candidate], crops: dict[Corners, Tensor]
    ) -> None:
        """For the candidates of one picture, from those of its crops that were scored."""
        numbers = sorted({candidate.subject for candidate in candidates if candidate.crop in crops})
        if not numbers:
            return
        vectors, matcher = torch.stack(list(crops.values())), self.linker.matcher
        cosines = self.names([caption_of(subjects[number]) for number in numbers]) @ vectors.T  # [names,crops]
        others = self.linker.cohort.weight.float().cpu() @ vectors.T
        leads = (cosines - others.mean(0)) / others.std(0).clamp(min=1e-3)
        logits = cosines * matcher.logit_scale.exp().item() + matcher.logit_bias.item()
        found = {
            number: dict(zip(crops, zip(logit, lead, strict=True), strict=True))
            for number, logit, lead in zip(numbers, logits.tolist(), leads.tolist(), strict=True)
        }
        for candidate in (candidate for candidate in candidates if candidate.subject in found):
            own = found[candidate.subject]
            views = {"look": own.get(candidate.crop), "whole_look": own.get(WHOLE), "best_look": max(own.values())}  # type: ignore[arg-type]
            for name, view in views.items():
                if view is not None:
                    # Centred, so that 0, which a crop that was not scored has, is a middling value.
                    candidate.evidence |= {
                        f"{name}_known": 1,
                        f"{name}_logit": view[0] + 8,
                        f"{name}_lead": view[1] - 2,
                    }
