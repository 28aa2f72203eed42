"""Turns the images of a request into bytes and clips. The pipeline gets nothing else, so it opens no path or URL."""

import asyncio
from collections.abc import Sequence
from contextlib import closing

from PIL import Image

from ..processing.media.clips import Clip, TooLong
from ..processing.media.downloads import PublicUrl, fetch
from ..processing.media.images import is_data_uri, is_url, open_media, read_bytes, reason_of, stored_size
from .settings import Limits, Refusal, Settings, check_limit

Media = bytes | Clip


def _measured(source: str | bytes, limits: Limits) -> Media:
    """Reads a still's header alone, and a clip's first frame. `source` is a data URI or the file itself."""
    data = source if isinstance(source, bytes) else read_bytes(source)
    try:
        width, height = stored_size(data)
        check_limit("pixels", width * height, limits.max_pixels)
        if not isinstance(clip := open_media(data), Clip):
            return data
        clip.max_seconds = limits.max_video_seconds  # it is checked again as the frames come, since a header may lie
        with closing(clip.frames()) as frames:
            next(frames)
        return clip
    except Image.DecompressionBombError:
        raise Refusal(413, f"pixels: far over the limit of {limits.max_pixels:,}") from None
    except TooLong as error:
        raise Refusal(413, str(error)) from None
    except Refusal:
        raise
    except Exception as error:  # Pillow's plug-ins raise errors of any kind
        raise ValueError(reason_of(error)) from None


class Intake:
    """For one request, whose images and examples share its limits."""

    def __init__(self, settings: Settings, sources: Sequence[str | bytes]) -> None:
        check_limit("images in the request", len(sources), settings.limits.max_images)
        self.settings, self.held = settings, {"body": sum(map(len, sources))}

    def _hold(self, place: str, size: int) -> None:
        self.held[place], limit = size, self.settings.limits.max_body_bytes
        check_limit("bytes in the body and its downloads so far", sum(self.held.values()), limit)

    async def _one(self, source: str | bytes, place: str, skip: bool) -> Media:
        try:
            if isinstance(source, str) and is_url(source):
                if not self.settings.fetch_urls:
                    raise Refusal(422, "it is a URL, and the server was started without --fetch_urls")
                url = source if self.settings.allow_private_urls else PublicUrl(source)
                source = await fetch(url, lambda size: self._hold(place, size))
            elif isinstance(source, str) and not is_data_uri(source):
                raise Refusal(422, "the server opens no paths; send a data URI or upload the file")
            return await asyncio.to_thread(_measured, source, self.settings.limits)
        except Refusal as refusal:
            raise Refusal(refusal.status, f"{place}: {refusal}") from None
        except (OSError, ValueError) as error:
            if skip:
                return b""
            raise Refusal(422, f"{place} cannot be read: {error}") from None

    async def take(self, groups: Sequence[Sequence[str | bytes]], place: str, skip: bool = False) -> list[list[Media]]:
        """`place` has room for the numbers of a group and of its image.

        With `skip`, an image that cannot be read goes on as an empty one, which the pipeline skips.
        """
        pending = [
            self._one(source, place.format(number, index), skip)
            for number, sources in enumerate(groups)
            for index, source in enumerate(sources)
        ]
        images = []
        for outcome in await asyncio.gather(*pending, return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise outcome
            images.append(outcome)
        taken = iter(images)
        return [[next(taken) for _ in sources] for sources in groups]
