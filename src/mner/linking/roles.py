"""What a type is to the linker: a person, an organization, a place or a thing."""

from collections.abc import Callable, Sequence
from functools import cache, partial

import regex
from torch import Tensor
from torch.nn import functional as F

from ..perception.vector_cache import Recent
from ..processing.entities import Entity
from ..processing.labels import Label
from ..processing.queries import default_visual_prompt
from ..processing.text.code_units import encodable
from .subjects import Mention

_WORDS = {
    "person": "per pers person persons people name surname individual human man woman child character celebrity "
    "politician president leader king queen official judge officer athlete player coach actor actress singer musician "
    "artist painter author writer poet director producer journalist scientist researcher scholar engineer inventor "
    "doctor patient teacher student founder executive ceo employee customer member speaker host guest chef driver "
    "pilot soldier priest victim suspect user 人名",
    "organization": "org organization organisation company corporation firm business brand manufacturer maker "
    "retailer bank airline team club league band group party agency institution university school publisher newspaper "
    "network website sponsor charity union",
    "place": "loc gpe fac location place country city town village state region area street address building "
    "facility landmark stadium venue park museum airport station river lake mountain island bridge",
    "thing": "misc other product event object item thing vehicle car device computer phone software app game film "
    "movie book song album show award drug medicine disease food drink animal plant material tool method date time "
    "number amount price unit language law colour color size type model title dose concept",
}
ROLE_OF_WORD = {word: role for role, words in _WORDS.items() for word in words.split()}
EXAMPLES = [word for word in ROLE_OF_WORD if len(word) > 3 and word.isascii() and word not in ("pers", "misc", "name")]
NEIGHBOURS = 3
_WORD = regex.compile(r"\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{Lo}+")


def listed_role(type_name: str) -> str | None:
    """By the head word: "club" in "football club", and "drug" in "name of a drug" and "drug name"."""
    words = [word.lower() for word in _WORD.findall(type_name)]
    words = [
        word for word in words if word not in ("name", "names", "first", "last", "full", "a", "an", "the")
    ] or words
    words = words[1:] if words[:1] == ["of"] else words
    head = "".join(words[: words.index("of") if "of" in words else None][-1:])
    return ROLE_OF_WORD.get(head) or ROLE_OF_WORD.get(head.removesuffix("s"))


def role_of(type_name: str, embed: Callable[[Sequence[str]], Tensor]) -> str:
    """A name that is not listed takes the role of the listed words that the grounder's text encoder finds nearest."""
    if (role := listed_role(type_name)) is not None:
        return role
    vectors = embed(
        [f"a photo of a {word}" for word in (" ".join(_WORD.findall(type_name)).lower(), *EXAMPLES)]
    ).float()
    vectors = F.normalize(vectors - vectors[1:].mean(0), dim=-1)
    likeness, nearest = (vectors[1:] @ vectors[0]).topk(NEIGHBOURS)
    votes = dict.fromkeys(_WORDS, 0.0)
    for weight, at in zip(likeness.tolist(), nearest.tolist(), strict=True):
        votes[ROLE_OF_WORD[EXAMPLES[at]]] += weight
    return max(votes, key=votes.__getitem__)


class Roles:
    """`embed` is the grounder's text encoder, and `types_of` asks the reader for the types of names."""

    def __init__(
        self, embed: Callable[[Sequence[str]], Tensor], types_of: Callable[[Sequence[str]], list[str | None]]
    ) -> None:
        self.of_type, self.types_of = cache(partial(role_of, embed=embed)), Recent(types_of)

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
