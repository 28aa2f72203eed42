import base64
import io
import re
from pathlib import Path

import pytest
from PIL import Image

from support.corpora import picture
from support.http_server import png
from support.servers import serving
from support.tagged import named, post, report, row, sighting, spotted


def page_of(posts, *flags):
    assert report(posts, "--html", "page.html", *flags) == 0
    return Path("page.html").read_text()


def bars(page):
    rows = re.findall(r'class="row".*?<bdi>(.*?)</bdi><span class="bar">(.*?)</span>', page)
    return {
        name: {part: float(n) for part, n in re.findall(r'"(\w+)" style="width:([\d.]+)', bar)} for name, bar in rows
    }


def images(pattern, page):
    return [
        Image.open(io.BytesIO(base64.b64decode(data))) for data in re.findall(pattern + '[^>]*base64,([^"]+)', page)
    ]


def test_the_parts_of_a_bar_sum_to_its_posts_and_all_types_have_one_scale():
    posts = [
        post("Acme", kind="ORG", image_index=0, spotted=spotted("Acme")),
        post("Acme", kind="ORG"),
        post("Acme", kind="ORG", error="cannot read the image 'a.png'"),
        post("Bo", spotted=spotted("Acme")),
    ]
    quarters = dict.fromkeys(["both", "only_named", "unread", "only_seen"], 25)
    assert bars(page_of(posts)) == {"Acme": quarters, "Bo": {"only_named": 25}}


def test_listed_names_come_first_and_a_chart_that_is_cut_says_so(monkeypatch):
    monkeypatch.setattr("mner.reports.report_page.LISTED_IN_CHARTS", 2)
    Path("clients.txt").write_text("Di\nEd\nFay\n<i>Gus\n")
    posts = [post("Al", "Bo", "Cy", "Di", "Ed", "Fay"), post("Al"), post("Oslo", kind="LOC")]
    page = page_of(posts, "--top", "1", "--watch", "clients.txt")
    assert list(bars(page)) == ["Di", "Ed", "Al", "Oslo"]
    assert "<h2>Listed names <small>the top 2 of 3 names</small></h2>" in page
    assert "<h3>PER <small>the top 1 of 3 names</small></h3>" in page and "<h3>LOC</h3>" in page
    assert '<th scope="row"><bdi>Fay</bdi>' in page and "In no post:</b> <bdi>&lt;i&gt;Gus</bdi>" in page


DATED = [
    row(named("Acme", id="a"), named("Zed", id="z"), date="2024-12-31", likes=10),
    row(named("Acme", sighting("person"), id="a"), date="2024-12-01", likes=10),
    row(shown=[named("Zed", sighting(), id="z")], date="2025-03-01", likes=80, image_sizes=[[64, 56]]),
]
BY_MONTH = ["--date_column", "date", "--weight_column", "likes", "--period", "month"]


def test_charts_over_time_leave_gaps_and_share_a_scale():
    charts = [
        [
            (float(left), {part: float(n) for part, n in re.findall(r'"(\w+)" style="height:([\d.]+)', parts)})
            for left, parts in re.findall(r'style="left:([\d.]+)(.*?)</span>', chart)
        ]
        for chart in re.findall("<figure>(.*?)</figure>", page_of(DATED, *BY_MONTH))
    ]
    assert charts == [
        [(0, {"placed": 50, "only_named": 50})],
        [(0, {"only_named": 50}), (75, {"only_seen": 50})],
        [(0, {"placed": 12.5, "only_named": 12.5})],
        [(0, {"only_named": 12.5}), (75, {"only_seen": 100})],
    ]


@pytest.mark.parametrize(
    ("period", "labels"),
    [
        ("month", ["Dec 2024", "Jan 2025", "Feb 2025", "Mar 2025"]),
        ("week", ["25 Nov 2024", "16 Dec 2024", "6 Jan 2025", "27 Jan 2025"]),
        ("day", ["1 Dec 2024", "20 Dec 2024", "8 Jan 2025", "27 Jan 2025"]),
    ],
)
def test_an_axis_names_the_first_days_of_its_periods(period, labels):
    axis = re.search('class="axis.*?</div>', page_of(DATED, "--date_column", "date", "--period", period))[0]
    assert re.findall('%">(.*?)<', axis) == labels


def test_the_table_gives_each_listed_name_its_figures():
    rows = re.findall('<th scope="row">(.*?)</tr>', page_of(DATED, *BY_MONTH))
    acme, zed = (dict(re.findall('data-heading="(.*?)">(.*?)<', one)) for one in rows)
    assert list(acme.values()) == ["2", "2", "0", "0", "1", "20", "0", "", ""]
    assert list(zed.values()) == ["2", "1", "1", "1", "", "90", "80", "25.0%", "77%"]


def test_a_clips_crop_is_from_the_time_of_its_sighting():
    picture(colour="blue").save("clip.gif", append_images=[picture()], duration=1000)
    names = [named(name, sighting(time=time, duration=1)) for name, time in (("Al", 0), ("Bo", 1))]
    page = page_of([row(*names, image="clip.gif")])
    for kind in ("<img", "<image"):
        assert [shown.getpixel((9, 9))[0] > 200 for shown in images(kind, page)] == [False, True]
    assert "at 1 s" in page


def test_a_file_of_pictures_alone_needs_no_text_column():
    tagged = row(shown=[named("Acme", sighting())])
    del tagged["text"]
    assert bars(page_of([tagged])) == {"Acme": {"only_seen": 100}}


def test_a_crop_opens_to_its_own_photo_which_is_in_the_page_once():
    picture(colour="blue").save("blue.png")
    picture().save("red.png")
    both = ["blue.png", "red.png"]
    page = page_of([post("Al", "Bo", image_index=1, image=both), post("Cy", image_index=0, image=both)])
    crops = [(crop.size, crop.getpixel((9, 9))[0] > 200) for crop in images("<img", page)]
    assert crops == [((32, 28), is_red) for is_red in (True, True, False)]
    opened = re.findall(r'popovertarget="([\w-]+)" title.*?popover id="\1".*?href="#(\w+)"/><rect x="8" y="8"', page)
    photos = [images(f'<image id="{photo}"', page)[0] for _, photo in opened]
    assert [(photo.size, photo.getpixel((9, 9))[0] > 200) for photo in photos] == [((64, 48), red) for red in (1, 1, 0)]
    assert len(images("<image", page)) == 2 and len(dict(opened)) == 3


def test_a_missing_or_changed_image_costs_only_its_crop(capsys):
    picture().save("a.png")
    picture(size=(20, 20)).save("small.png")
    files = {"Al": "gone.png", "Bo": "a.png", "Cy": "small.png", "Di": None}
    page = page_of([post(name, image_index=0, image=file) for name, file in files.items()])
    assert re.findall('alt="The box of (.*?)"', page) == ["Bo"] and len(images("<image", page)) == 1
    assert re.search("Boxes not shown: 3.*gone.png': No such file", capsys.readouterr().err)


def test_a_private_address_is_asked_only_if_that_is_allowed_and_then_once(capsys):
    asked = []
    with serving(lambda _, path, __: asked.append(path) or (200, {}, png(picture()))) as address:
        posts = [post("Al", "Bo", image_index=0, image=f"{address}/a.png")]
        for flags, advice in [((), "add --fetch_urls"), (["--fetch_urls"], "add --allow_private_urls")]:
            assert "<img" not in page_of(posts, *flags) and advice in capsys.readouterr().err
        assert asked == []
        assert page_of(posts, "--fetch_urls", "--allow_private_urls").count("<img") == 2
    assert asked == ["/a.png"]
