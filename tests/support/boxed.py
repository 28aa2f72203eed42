"""Invented posts whose pictures have writing in them."""

from PIL import Image, ImageDraw, ImageFont

from support.corpora import PLACES, write_json_lines


def sign(text, at=(30, 40), size=(320, 160)):
    """A picture with `text` in it, and the box of that text."""
    image, font = Image.new("RGB", size, "white"), ImageFont.load_default(36)
    ImageDraw.Draw(image).text(at, text, "black", font)
    return image, list(ImageDraw.Draw(image).textbbox(at, text, font, stroke_width=3))


def write_boxed_posts(folder, count=6):
    """Every other post names the place that its picture spells."""
    folder.mkdir(parents=True)
    for split, numbers in {"train": range(count), "dev": range(count, count + 2)}.items():
        records = []
        for number in numbers:
            place, text = PLACES[number % 3], f"{PLACES[number % 3]} visits Bo {'today ' * (number // 3)}"
            image, box = sign("Bank" if number % 2 else place, at=(10 + 9 * number, 30 + 5 * number))
            image.save(folder / f"{number}.png")
            entity = {"start": 0, "end": len(place), "type": "LOC", "boxes": [] if number % 2 else [box]}
            records.append({"text": text, "image": f"{number}.png", "entities": [entity]})
        write_json_lines(folder / f"{split}.jsonl", records)
    return folder
