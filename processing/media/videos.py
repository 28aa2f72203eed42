"""The frames of a video, through PyAV, which is given an open file and may open nothing else."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import chain
from typing import Any

import numpy
from PIL import Image

from .clips import MAX_FRAME_PIXELS, Clip, ClipFrame, Frames, Size
from .encoded_files import EncodedFile

MAX_VIDEO_BYTES = 2_000_000_000
MAX_VIDEO_PIXELS = 250_000_000_000
HEAD_BYTES = 400
# FFmpeg is told which of these demuxers to use, so it never takes a file for a playlist or a list of other files.
SIGNATURES = {
    "mov": rb".{4}(ftyp(?!(.{4}){0,12}(hei[cx]|m[is]f1|avi[fs]))|moov|mdat|wide|free|skip)",
    "matroska": rb"\x1a\x45\xdf\xa3",
    "avi": rb"RIFF.{4}AVI ",
    "flv": rb"FLV\x01",
    "asf": rb"\x30\x26\xb2\x75\x8e\x66\xcf\x11",
    "ogg": rb"OggS",
    "mpeg": rb"\x00\x00\x01\xba",
    "mpegts": rb"(?!GIF8)(G.{187}){2}G|(.{4}G.{187}){2}.{4}G",
}
INDEXED = ("mov", "matroska")  # where a jump to a time can be trusted
ENDLESS = ("mpeg", "mpegts", "ogg")  # they state no length, and a recording stops anywhere
ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own leave the transparency out
USUAL_STEP = 40  # milliseconds, of a frame that states none


def demuxer_of(head: bytes) -> str | None:
    return next((name for name, start in SIGNATURES.items() if re.match(start, head, re.DOTALL)), None)


def _stated_length(demuxer: str, head: bytes) -> int:
    """In bytes, or 0. A file that was written as a stream has all ones in that place."""
    if demuxer == "avi":
        return 0 if head[4:8] == b"\xff" * 4 else 8 + int.from_bytes(head[4:8], "little")
    if demuxer == "matroska" and (segment := re.search(rb"\x18\x53\x80\x67(.{8})", head, re.DOTALL)):
        width = 9 - segment[1][0].bit_length()  # its leading zeros tell the number's width
        unknown = (1 << 7 * width) - 1
        size = int.from_bytes(segment[1][:width]) & unknown
        return 0 if size == unknown else segment.start(1) + width + size
    return 0


def _av() -> Any:
    try:  # also keeps transformers from demanding it when it loads a checkpoint's code
        import av
    except ImportError:
        advice = 'pip install ".[video]" in a clone of mner, or pip install av'
        raise ValueError(f"it is a video, which needs the extra `video`; run {advice}") from None
    return av


def _turns(frame: Any) -> list[Image.Transpose]:
    """From the display matrix, which takes (x, y) to (ax + cy, bx + dy)."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return []
    a, b, _, c, d = numpy.frombuffer(bytes(matrix), numpy.int32)[:5].tolist()
    is_sideways, turn = abs(b) > abs(a), Image.Transpose
    across, down = (c, b) if is_sideways else (a, d)
    wanted = ((turn.TRANSPOSE, is_sideways), (turn.FLIP_LEFT_RIGHT, across < 0), (turn.FLIP_TOP_BOTTOM, down < 0))
    return [one for one, is_wanted in wanted if is_wanted]


class _Screen:
    """Shows every frame as a player shows the first: with square pixels, and upright."""

    def __init__(self, stream: Any, first: Any) -> None:
        self.turns, self.scaler = _turns(first), _av().video.reformatter.VideoReformatter()
        self.has_alpha = any(part.is_alpha for part in first.format.components) or first.format.has_palette
        self.size = self._turned((max(1, round(first.width * (stream.sample_aspect_ratio or 1))), first.height))

    def _turned(self, size: Size) -> Size:
        return (size[1], size[0]) if Image.Transpose.TRANSPOSE in self.turns else size

    def _draw(self, frame: Any, size: Size, opaque: str, scaling: str) -> Image.Image:
        layout = "rgba" if self.has_alpha else opaque
        scaled = self.scaler.reformat(frame, *self._turned(size), layout, interpolation=scaling, threads=1)
        image = Image.fromarray(scaled.to_ndarray())
        for turn in self.turns:
            image = image.transpose(turn)
        return image

    def show(self, frame: Any, start: int, end: int) -> ClipFrame:
        image = partial(self._draw, frame, self.size, "rgb24", "BICUBIC")
        return ClipFrame(start, end, self.size, image, partial(self._draw, frame, opaque="gray", scaling="AREA"))


def _timed(frames: Iterator[Any], time_base: Any, origin: float) -> Iterator[tuple[Any, int, int]]:
    """Each frame with its start and end. Time runs on where a frame has no stamp, or the stamps start anew."""
    last, start, step, shift = None, 0, USUAL_STEP, -round(origin * 1000)
    for frame in frames:
        stamp = start + step if frame.pts is None else round(frame.pts * time_base * 1000) + shift
        if last is not None:
            if stamp < start - 1000:
                shift, stamp = shift + start + step - stamp, start + step
            yield last, start, max(start, stamp)
        step = round((frame.duration or 0) * time_base * 1000) or max(stamp - start, 0) or step
        last, start = frame, max(start, stamp)
    if last is not None:
        yield last, start, start + step


class Video(Clip):
    def __init__(self, file: EncodedFile, demuxer: str) -> None:
        self.file, self.demuxer, self.name, self.max_pixels = file, demuxer, file.name, MAX_VIDEO_PIXELS
        if file.size > MAX_VIDEO_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_VIDEO_BYTES:,} bytes for a video")
        self._check_length(_stated_length(demuxer, file.read(HEAD_BYTES)))

    def _check_length(self, stated: int) -> None:
        """FFmpeg would take the cut for the end."""
        if stated > (size := self.file.size):
            raise ValueError(f"the video is cut short: it has {size:,} of at least {stated:,} bytes")

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, Any]]:
        av, options = _av(), {"protocol_whitelist": "none", "max_pixels": str(2 * MAX_FRAME_PIXELS)}
        try:
            with (
                self.file.open() as file,
                av.open(file, "r", self.demuxer, options, metadata_errors="replace") as container,
            ):
                covers = av.stream.Disposition.attached_pic
                if not (streams := [one for one in container.streams.video if not one.disposition & covers]):
                    raise ValueError("it holds no video track")
                stream = best if (best := container.streams.best("video")) in streams else streams[0]
                if stream.codec_context is None:
                    raise ValueError("its video is in a coding that PyAV cannot decode")
                self.check((stream.width, stream.height), 0, (container.duration or 0) / av.time_base)
                yield container, stream
        except av.FFmpegError as error:
            raise ValueError(f"the video is broken or cut short ({error.strerror})") from error

    def stored_size(self) -> Size:
        with self._opened() as (_, stream):
            return stream.width, stream.height

    def _packets(self, container: Any, stream: Any) -> Iterator[Any]:
        if self.demuxer == "mov" and (index := stream.index_entries):
            self.check((stream.width, stream.height), len(index), 0)
            self._check_length(index[-1].pos + index[-1].size)
        for packet in container.demux():
            if packet.is_corrupt and self.demuxer not in ENDLESS:
                raise ValueError(f"the video is broken or cut short at byte {packet.pos or 0:,}")
            if packet.stream.index == stream.index:
                yield packet

    def _decoded(self, container: Any, stream: Any) -> Iterator[Any]:
        decoder, tags = stream.codec_context, {key.lower(): value for key, value in stream.metadata.items()}
        if tags.get("alpha_mode") == "1" and decoder.name in ALPHA_DECODERS:
            decoder = _av().CodecContext.create(ALPHA_DECODERS[decoder.name], "r")
        decoder.options = {"max_pixels": str(2 * MAX_FRAME_PIXELS)}  # with room for its padding
        for packet in self._packets(container, stream):
            for frame in decoder.decode(packet):
                if frame.is_corrupt and self.demuxer not in ENDLESS:
                    raise ValueError(f"the video is broken at {float((frame.pts or 0) * stream.time_base):.1f} s")
                yield frame

    def _frames_from(self, moment: int) -> Frames:
        with self._opened() as (container, stream):
            origin, screen = (container.start_time or 0) / _av().time_base, None
            if moment:
                container.seek(int((origin + moment / 1000) / stream.time_base), stream=stream)
            timed = _timed(self._decoded(container, stream), stream.time_base, origin)
            for count, (frame, start, end) in enumerate(timed, 1):
                screen = screen or _Screen(stream, frame)
                self.check(max(screen.size, (frame.width, frame.height), key=numpy.prod), count, end / 1000)
                yield screen.show(frame, start, end)
        if screen is None and not moment:
            raise ValueError("the video is broken or cut short: it has no frame that can be decoded")

    def frames(self, near: int = 0) -> Frames:
        if near and self.demuxer in INDEXED:
            with closing(self._frames_from(near)) as frames:
                if (first := next(frames, None)) and first.start <= near:  # else the jump went too far
                    yield from chain([first], frames)
                    return
        yield from self._frames_from(0)
