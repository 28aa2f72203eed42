"""What the server accepts, and how it says no."""

from dataclasses import dataclass, field

BODY_SECONDS = 60


@dataclass(frozen=True)
class Limits:
    """Each is also a flag of `mner serve`."""

    max_body_bytes: int = field(default=20_000_000, metadata={"help": "of a request, with the images fetched for it"})
    max_posts: int = field(default=256, metadata={"help": "in a request"})
    max_characters: int = field(default=200_000, metadata={"help": "of a request's texts, labels and names together"})
    max_images: int = field(default=16, metadata={"help": "in a request"})
    max_pixels: int = field(default=50_000_000, metadata={"help": "of one image"})
    max_queue: int = field(default=128, metadata={"help": "requests accepted and not yet answered"})


@dataclass(frozen=True)
class Settings:
    limits: Limits = Limits()
    api_key: str | None = field(default=None, repr=False)
    fetch_urls: bool = False
    allow_private_urls: bool = False


class Refusal(Exception):
    """Answered as `{"error": message}` with this status."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def check_limit(what: str, count: int, limit: int) -> None:
    if count > limit:
        raise Refusal(413, f"{what}: {count:,}, and the limit is {limit:,}")
