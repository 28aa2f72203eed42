"""The bodies of requests and answers. They check what arrives, and describe it in the OpenAPI docs."""

from typing import Annotated, Any, Literal

from fastapi import UploadFile
from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, Json, JsonValue, field_validator
from pydantic.json_schema import SkipJsonSchema

from ..processing.labels import as_labels

MAX_ENTITIES = 1000  # to link


def _listed(given: object) -> object:
    return [] if given is None else given if isinstance(given, list) else [given]


def _checked_images(given: object) -> object:
    images = _listed(given)
    if not isinstance(images, list) or not all(isinstance(image, str | bytes) for image in images):
        raise ValueError("an image is a data URI or an uploaded file, and several are a list")
    return images


def _checked_labels(given: object) -> object:
    if given is not None:
        as_labels(given)
    return given


Images = Annotated[
    list[str | bytes],
    BeforeValidator(_checked_images, json_schema_input_type=str | list[str] | None),
    Field(description="A picture or a video as a data URI, or a list of them. An http(s) URL needs `--fetch_urls`"),
]
Labels = Annotated[
    str | list[str] | dict[str, str | dict[str, str | None] | None] | None, BeforeValidator(_checked_labels)
]
Share = Annotated[float, Field(ge=0, le=1)]


class Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class Entry(Strict):
    """One name of a catalogue. A string stands for an entry that has only a name."""

    name: str
    id: str | int | None = Field(None, description="The name by default")
    aliases: list[str] | str | None = None
    type: str | None = None
    description: str | None = None
    examples: Images = []


def _as_entries(given: object) -> object:
    if not isinstance(given, list):
        raise ValueError("give a list of names or entries; the server opens no paths")
    return [{"name": entry} if isinstance(entry, str) else entry for entry in given]


Entries = Annotated[list[Entry], BeforeValidator(_as_entries, json_schema_input_type=list[str | Entry])]


class Parameters(Strict):
    """The pipeline's call options. One that is left out keeps the server's default."""

    threshold: Share | None = None
    box_threshold: Share | None = None
    nested: bool | None = None
    handles: bool | None = None
    retweets: bool | None = None
    entity_types: Annotated[list[str] | None, BeforeValidator(lambda one: [one] if isinstance(one, str) else one)] = (
        None
    )
    labels: Labels = None
    picture_names: bool | None = Field(None, description="Also the names that only a picture holds; on with no text")
    catalogue: Entries | None = Field(None, description="Takes the place of the server's own")
    offsets: Literal["code-points", "utf-16"] | None = Field(
        None, description="`utf-16` gives the offsets that JavaScript's `slice` takes"
    )
    on_image_error: Literal["raise", "skip"] | None = None
    batch_size: int | None = None


class EntityParameters(Parameters):
    """With two parameters of Hugging Face's token-classification task."""

    ignore_labels: list[str] | None = Field(None, description="Types to leave out")
    aggregation_strategy: Literal["simple", "first", "average", "max"] | None = Field(
        None, description="Has no effect, since entities are always whole"
    )


class PostInput(BaseModel):
    """Other keys, such as an id, are ignored. A post that has some and is only an image needs `"text": null`."""

    model_config = ConfigDict(strict=True, extra="allow")
    text: str | None = None
    words: list[str] | None = Field(None, description="In place of `text`, when it is already split")
    image: Images = Field([], validation_alias=AliasChoices("image", "images"))
    labels: Labels = None


class GivenEntity(BaseModel):
    model_config = ConfigDict(strict=True, extra="allow", allow_inf_nan=False)
    __pydantic_extra__: dict[str, JsonValue]
    start: int
    end: int
    entity_group: str | None = Field(None, description="Its type, which may also be given as `label` or `type`")


class LinkInput(Strict):
    text: str
    entities: list[GivenEntity] = Field(max_length=MAX_ENTITIES)
    image: Images = []


class SpotInput(Strict):
    image: Images
    names: Entries | None = Field(None, description="The catalogue by default")


class Body(Strict):
    options: dict[str, object] | None = Field(None, description="Sent by some Hugging Face clients, and ignored")


class EntitiesBody(Body):
    inputs: list[PostInput] = Field(examples=["Grace Hopper joined the US Navy"])
    parameters: EntityParameters | None = None
    is_list: SkipJsonSchema[bool] = Field(validation_alias="inputs")

    @field_validator("is_list", mode="before")
    @classmethod
    def was_list(cls, inputs: object) -> bool:
        return isinstance(inputs, list)

    @field_validator("inputs", mode="before", json_schema_input_type=str | PostInput | list[str | PostInput])
    @classmethod
    def as_posts(cls, given: object) -> object:
        posts = given if isinstance(given, list) else [given]
        return [{"text": post} if isinstance(post, str) else post for post in posts]


class LinkBody(Body):
    inputs: LinkInput
    parameters: Parameters | None = None


class SpotBody(Body):
    inputs: SpotInput
    parameters: Parameters | None = None


class Upload(BaseModel, extra="forbid"):
    """A form holds one input."""

    image: list[UploadFile | str] = []
    parameters: Json[Any] = None

    async def as_body(self) -> dict[str, Any]:
        inputs = dict(self) | {"image": [one if isinstance(one, str) else await one.read() for one in self.image]}
        return {"parameters": inputs.pop("parameters"), "inputs": inputs}


class EntitiesForm(Upload):
    text: str = ""


class LinkForm(EntitiesForm):
    entities: Json[Any]


class SpotForm(Upload):
    names: list[str] | None = None


class Box(BaseModel):
    """In pixels of the image as a viewer shows it."""

    xmin: int
    ymin: int
    xmax: int
    ymax: int


class Sighting(BaseModel):
    """One place where a name shows."""

    box: Box
    box_score: float
    box_cue: str
    image_index: int
    time: float | None = Field(description="In seconds; null in a still picture")
    duration: float | None = Field(description="How many seconds that frame stands for")


class Boxed(BaseModel):
    id: str | None = Field(description="Of its entry in the catalogue; null if it is not listed")
    source: Literal["text", "picture"] = Field(description="`picture` for a name that the text lacks")
    box: Box | None
    box_score: float | None
    box_cue: str | None
    image_index: int | None
    sightings: list[Sighting] = Field(description="The best first, whose keys are repeated beside this one")


class Entity(Boxed):
    entity_group: str
    word: str
    start: int | None = Field(description="In code points, unless `offsets` is `utf-16`; null if the text lacks it")
    end: int | None
    score: float


class Linked(Boxed, GivenEntity):
    """The entity as it was given, with the box keys."""


class Spotted(Boxed):
    name: str
    entity_group: str
    score: float


class Failure(BaseModel):
    error: str
