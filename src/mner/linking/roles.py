"""What a type is to the linker: a person, an organization, a place or a thing."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from torch import Tensor
from torch.nn import functional as F

from ..processing.entities import Entity
from ..processing.labels import Label
from ..processing.queries import default_visual_prompt
from ..processing.text.code_units import encodable
from ..processing.type_words import ROLE_OF_WORD, listed_role, words_of_type
from .subjects import Mention

EXAMPLES = [word for word in ROLE_OF_WORD if len(word) > 3 and word.isascii() and word not in ("pers", "misc", "name")]
NEIGHBOURS = 3


def role_of(type_name: str, embed: Callable[[Sequence[str]], Tensor]) -> str:
    """A name that is not listed takes the role of the listed words that the grounder's text encoder finds nearest."""
    if (role := listed_role(type_name)) is not None:
        return role
    vectors = embed([f"a photo of a {word}" for word in (" ".join(words_of_type(type_name)), *EXAMPLES)]).float()
    vectors = F.normalize(vectors - vectors[1:].mean(0), dim=-1)
    likeness, nearest = (vectors[1:] @ vectors[0]).topk(NEIGHBOURS)
    votes = dict.fromkeys(ROLE_OF_WORD.values(), 0.0)
    for weight, at in zip(likeness.tolist(), nearest.tolist(), strict=True):
        votes[ROLE_OF_WORD[EXAMPLES[at]]] += weight
    return max(votes, key=votes.__getitem__)


class Roles:
    """`embed` is the grounder's text encoder, and `types_of` asks the reader for the types of names."""

    def __init__(
        self, embed: Callable[[Sequence[str]], Tensor], types_of: Callable[[Sequence[str]], list[str | None]]
    ) -> None:
        self.of_type, self.types_of = cache(partial(role_of, embed=embed)), types_of

    def of_names(self, names: list[str]) -> list[str]:
        """For names that come with no type. One that the reader does not know is taken for a brand."""
        return [self.of_type(type_name or "ORG") for type_name in self.types_of(names)]

    def mentions(self, entities: Sequence[Entity], types: Sequence[Label]) -> list[Mention]:
        """Where a type's role is only guessed, a name that the reader knows for a person's is treated as one."""
        prompts = {label.name: label.visual_prompt for label in types}
        unsure = [encodable(one.word) for one in entities if listed_role(one.type) is None]
        people = {name for name, role in zip(unsure, self.of_names(unsure), strict=True) if role == "person"}
        return [
            Mention(
                name := encodable(one.word),
                one.start or 0,
                "person" if name in people else self.of_type(one.type),
                prompts.get(one.type) or default_visual_prompt(one.type),
            )
            for one in entities
        ]
