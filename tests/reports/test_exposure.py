from PIL import Image

from support.corpora import picture
from support.tagged import counted, named, row, sighting

LOGO = ("logo_posts", "logo_size", "logo_centrality")


def test_a_logo_is_measured_by_its_largest_box_of_each_post():
    middle, small = sighting(box=(50, 25, 150, 75), image_index=1), sighting(box=(0, 0, 30, 30))
    posts = [
        row(named("Acme", small, middle), image_sizes=[[100, 100], [200, 100]]),
        row(shown=[named("Acme", sighting(box=(0, 0, 10, 10)))], image_sizes=[[100, 100]]),
        row(named("Acme", sighting("text", (0, 45, 100, 55)), sighting("object")), image_sizes=[[100, 100]]),
        row(named("Zed")),
    ]
    rows = counted(posts, *LOGO, "written_posts", "written_size", "written_centrality")
    assert rows == {"Acme": "2 0.13 0.55 1 0.1 1", "Zed": "0   0"}


def test_a_file_without_sizes_has_its_pictures_opened_as_a_viewer_turns_them(capsys):
    (exif := Image.Exif())[0x0112] = 6
    picture(size=(200, 100)).save("turned.jpg", exif=exif)
    posts = [row(named("Acme", sighting(box=(25, 50, 75, 150))), image=file) for file in ("turned.jpg", "gone.jpg")]
    assert counted(posts, *LOGO) == {"Acme": "2 0.25 1"}
    assert "Sizes leave out 1 sighting " in capsys.readouterr().err


def test_seconds_that_overlap_count_once_and_those_of_two_videos_twice():
    spans = [(0, 4, 0), (1, 1, 0), (3, 2, 0), (10, 0.5, 0), (0, 1, 1)]
    seen = [sighting(time=time, duration=length, image_index=video) for time, length, video in spans]
    posts = [row(named("Acme", *seen, sighting(image_index=2), id="a")), row(shown=[named("Acme", seen[0], id="a")])]
    assert counted(posts, "seconds") == {"Acme": "10.5"}


def test_a_person_placed_by_layout_is_counted_apart_from_one_whose_name_is_written():
    body, tag = sighting("person", time=0, duration=9), sighting("text", time=2, duration=3)
    posts = [row(named("Bo", *seen, kind="PER")) for seen in ([body], [body, tag], [sighting(None)], [])]
    rows = counted(posts, "posts", "seen", "shown", "placed", "only_named", "seconds", "placed_seconds")
    assert rows == {"Bo": "4 3 1 2 1 3 15"}
