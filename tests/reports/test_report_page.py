import base64
import io
import re
from pathlib import Path

from PIL import Image

from support.corpora import picture
from support.http_server import png
from support.servers import serving
from support.tagged import post, report, spotted


def page_of(posts, *flags):
    assert report(posts, "--html", "page.html", *flags) == 0
    return Path("page.html").read_text()


def bars(page):
    rows = re.findall(r'<a href.*?<bdi>(.*?)</bdi><span class="bar">(.*?)</span>', page)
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
    quarters = dict.fromkeys(["seen", "only_named", "unread", "only_seen"], 25)
    assert bars(page_of(posts)) == {"Acme": quarters, "Bo": {"only_named": 25}}


def test_a_chart_that_is_cut_says_so():
    page = page_of(
        [post("Al", "Bo", "Cy", "Di", spotted=spotted("Di")), post("Al"), post("Oslo", kind="LOC")], "--top", "1"
    )
    assert list(bars(page)) == ["Al", "Di", "Oslo"]
    assert "<h2>PER <small>the top 1 of 4 names, and 1 more from the watch list</small></h2>" in page
    assert "<h2>LOC</h2>" in page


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
