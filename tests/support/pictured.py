"""A stand-in for the finding of names in pictures, which a tiny model cannot do."""

from mner.inference.pipeline_mner import PortablePipeline
from mner.processing.call_options import CallOptions
from mner.processing.entities import Box, Entity, Sighting
from mner.processing.results import spotted_names

SEEN = (Sighting(Box(4, 6, 32, 12), 0.75, "text", 0), Sighting(Box(8, 24, 40, 36), 0.5, "text", 0))
NAME = Entity("PER", "Dana Reed", score=0.5, sightings=SEEN)


def spotted(*entities):
    return spotted_names(entities, CallOptions(0.5, 0.5, False, False, None))


def find_a_name_in_every_picture(monkeypatch):
    """Wherever the options ask for picture names."""

    def tag(ner, posts, options, on_image_error):
        sought = [post.images and options.names_pictures_of(post.text) for post in posts]
        return [
            (entities + [NAME.as_dict()], seen + spotted(NAME)) if is_sought else (entities, seen)
            for (entities, seen), is_sought in zip(real(ner, posts, options, on_image_error), sought, strict=True)
        ]

    real = PortablePipeline.tag
    monkeypatch.setattr(PortablePipeline, "tag", tag)
