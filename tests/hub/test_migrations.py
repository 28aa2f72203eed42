from mner.hub.migrations import migrate_entity
from mner.processing.entities import Box, Entity, Sighting

SPAN = {"entity_group": "PER", "word": "Bo", "start": 0, "end": 2, "score": 1.0}
BOX = Box(1, 2, 3, 4)


def test_entities_of_earlier_releases_take_todays_form():
    boxed = SPAN | {"box": BOX._asdict(), "box_score": 0.5}
    for old, sightings in [
        (SPAN | {"box": None, "box_score": None}, ()),
        (boxed, (Sighting(BOX, 0.5, None, 0),)),
        (boxed | {"box_cue": "logo", "image_index": 2}, (Sighting(BOX, 0.5, "logo", 2),)),
    ]:
        assert migrate_entity(old) == Entity("PER", "Bo", 0, 2, sightings=sightings).as_dict()


def test_todays_entities_stay_as_they_are():
    sightings = (Sighting(BOX, 0.9, "text", 1, 1.5), Sighting(BOX, 0.4, "logo", 0))
    entity = Entity("ORG", "Acme", sightings=sightings).as_dict()
    assert migrate_entity(entity) == entity
