"""Turns the images of a request into bytes. The pipeline gets nothing else, so it never opens a path or a URL."""

import asyncio
from collections.abc import Sequence

from PIL import Image

from ..processing.media.downloads import PublicUrl, fetch
from ..processing.media.images import is_data_uri, is_url, read_bytes, reason_of, stored_size
from .settings import Refusal, Settings, check_limit


def _measured(source: str | bytes, limit: int) -> bytes:
    """Reads the header alone. `source` is a data URI or the file itself."""
    data = source if isinstance(source, bytes) else read_bytes(source)
    try:
        width, height = stored_size(data)
    except Image.DecompressionBombError:
        raise Refusal(413, f"pixels: far over the limit of {limit:,}") from None
    except Exception as error:  # Pillow's plug-ins raise errors of any kind
        raise ValueError(reason_of(error)) from None
    check_limit("pixels", width * height, limit)
    return data


class Intake:
    """For one request. With `skip`, an image that cannot be read goes on as an empty one, which the pipeline skips."""

    def __init__(self, settings: Settings, skip: bool) -> None:
        self.settings, self.held, self.skip = settings, dict[str, int](), skip

    def _hold(self, place: str, size: int) -> None:
        self.held[place], limit = size, self.settings.limits.max_body_bytes
        check_limit("bytes in the body and its downloads so far", sum(self.held.values()), limit)

    async def _one(self, source: str | bytes, place: str) -> bytes:
        try:
            if isinstance(source, str) and is_url(source):
                if not self.settings.fetch_urls:
                    raise Refusal(422, "it is a URL, and the server was started without --fetch_urls")
                url = source if self.settings.allow_private_urls else PublicUrl(source)
                source = await fetch(url, lambda size: self._hold(place, size))
            elif isinstance(source, str) and not is_data_uri(source):
                raise Refusal(422, "the server opens no paths; send a data URI or upload the file")
            return await asyncio.to_thread(_measured, source, self.settings.limits.max_pixels)
        except Refusal as refusal:
            raise Refusal(refusal.status, f"{place}: {refusal}") from None
        except (OSError, ValueError) as error:
            if self.skip:
                return b""
            raise Refusal(422, f"{place} cannot be read: {error}") from None

    async def take(self, posts: Sequence[Sequence[str | bytes]]) -> list[list[bytes] | None]:
        """Each post's images, or None where it has none."""
        check_limit("images in the request", sum(map(len, posts)), self.settings.limits.max_images)
        self.held["body"] = sum(len(source) for sources in posts for source in sources)
        pending = [
            self._one(source, f"post {number}, image {index}")
            for number, sources in enumerate(posts)
            for index, source in enumerate(sources)
        ]
        images = []
        for outcome in await asyncio.gather(*pending, return_exceptions=True):
            if isinstance(outcome, BaseException):
                raise outcome
            images.append(outcome)
        taken = iter(images)
        return [[next(taken) for _ in sources] or None for sources in posts]
