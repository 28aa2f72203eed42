"""A slideshow against its photos: the names that it gives, when it gives them, and its time and memory."""

import multiprocessing
import tempfile
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import av
import torch
from PIL import Image, ImageOps

from ..inference.installed_pipeline import load_pipeline
from ..processing.media.images import load_image
from ..processing.names import name_key
from .timing import interleave, peak_megabytes

SCREEN, FRAME_RATE, SLIDE_SECONDS, LONGER = (1280, 720), 25, 3, 10
Entities = Sequence[dict[str, Any]]


def write_slideshow(path: Path, photos: Sequence[Image.Image]) -> None:
    """H.264 at the encoder's usual quality, with each photo fitted to the screen."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", FRAME_RATE, {"preset": "veryfast"})
        stream.width, stream.height = SCREEN
        for slide, photo in enumerate(photos):
            frame = av.VideoFrame.from_image(ImageOps.pad(photo, SCREEN)).reformat(format="yuv420p")
            for step in range(count := FRAME_RATE * SLIDE_SECONDS):
                frame.pts = slide * count + step
                container.mux(stream.encode(frame))
        container.mux(stream.encode())


def write_repeated(path: Path, source: Path, times: int) -> None:
    with av.open(str(path), "w") as container, av.open(str(source)) as once:
        stream = container.add_stream_from_template(original := once.streams.video[0])
        for turn in range(times):
            once.seek(0)
            shift = turn * (original.duration or 0)
            for packet in once.demux(original):
                if packet.pts is not None and packet.dts is not None:
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    container.mux(packet)


def agreement(stills: Sequence[Entities], shown: Entities) -> dict[str, Any]:
    """A name counts once a photo. It is on time if a frame that shows it is of that photo's slide."""
    wanted = {(name_key(one["word"]), slide) for slide, entities in enumerate(stills) for one in entities}
    seen = {(name_key(one["word"]), int(at["time"] // SLIDE_SECONDS)) for one in shown for at in one["sightings"]}
    names = {name for name, _ in seen}
    return {
        "names_in_stills": len(wanted),
        "share_found": sum(name in names for name, _ in wanted) / len(wanted) if wanted else None,
        "share_on_time": len(wanted & seen) / len(wanted) if wanted else None,
        "names_only_in_video": len(names - {name for name, _ in wanted}),
    }


def _peak(model: str, backend: str, threads: int, path: Path) -> int | None:
    torch.set_num_threads(threads)
    load_pipeline(model, backend=backend)(image=path, picture_names=True)
    return peak_megabytes()


def _peak_alone(model: str, backend: str, path: Path) -> int | None:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_peak, model, backend, torch.get_num_threads(), path).result()


def video_costs(images: Sequence[Any], model: str, backend: str, rounds: int) -> dict[str, Any]:
    if not images:
        raise ValueError('no test post has an image and "unmentioned" names')
    ner, found = load_pipeline(model, backend=backend, picture_names=True), dict[str, Any]()
    with tempfile.TemporaryDirectory() as folder:
        short, long = Path(folder, "short.mp4"), Path(folder, "long.mp4")
        write_slideshow(short, [load_image(image).image for image in images])
        write_repeated(long, short, LONGER)
        ner(image=images[0])
        jobs = {
            "stills": lambda: found.update(stills=ner([{"image": image} for image in images])),
            "video": lambda: found.update(video=ner(image=short)),
        }
        seconds = interleave(jobs, rounds)
        once, longer = (_peak_alone(model, backend, path) for path in (short, long))
    return {
        **{"model": model, "backend": backend, "device": str(ner.device), "photos": len(images)},
        **agreement(found["stills"], found["video"]),
        "seconds": seconds,
        "time_ratio": seconds["video"] / seconds["stills"],
        "peak_megabytes": {"video": once, f"{LONGER} times as long": longer},
        "memory_ratio": once and longer and longer / once,
    }
