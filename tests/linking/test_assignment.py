from mner.linking.assignment import assign
from mner.linking.subjects import Mention, subjects_of, unmentioned
from mner.processing.entities import Box, Sighting

LEFT, RIGHT, INSIDE_LEFT = Box(0, 0, 0.4, 1), Box(0.6, 0, 1, 1), Box(0.1, 0.1, 0.2, 0.2)


def placed(names, offers, role="organization", cue="logo"):
    sightings = [(number, Sighting(box, score, cue, 0)) for number, box, score in offers]
    return [[one.box for one in own] for own in assign([unmentioned(name, role) for name in names], sightings)]


def test_two_things_share_no_box_and_each_gets_a_first_before_any_a_second():
    offers = [(0, LEFT, 0.5), (0, RIGHT, 0.3), (1, LEFT, 0.9), (1, RIGHT, 0.8), (2, LEFT, 0.2)]
    assert placed(["Acme", "Bolt", "Dyno"], offers) == [[RIGHT], [LEFT], []]


def test_a_name_and_its_short_form_do():
    assert placed(["Acme Air", "#Acme"], [(0, LEFT, 0.5), (1, LEFT, 0.9)]) == [[LEFT], [LEFT]]


def test_each_place_is_one_sighting():
    assert placed(["Acme"], [(0, LEFT, 0.5), (0, INSIDE_LEFT, 0.4), (0, RIGHT, 0.7)]) == [[RIGHT, LEFT]]


def test_a_person_is_in_one_place_a_picture():
    assert placed(["Ada"], [(0, LEFT, 0.5), (0, RIGHT, 0.7)], "person", "person") == [[RIGHT]]


def test_a_surname_joins_its_person_only_if_it_can_mean_no_other():
    def grouped(*names):
        return [one.mentions for one in subjects_of("", [Mention(name, 0, "person", "") for name in names])]

    assert grouped("Ada Quill", "Quill", "AdaQuill") == [[0, 1, 2]]
    assert grouped("Ada Quill", "Bo Quill", "Quill") == [[0], [1], [2]]
