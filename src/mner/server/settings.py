"""What the server accepts, and how it says no."""

from dataclasses import dataclass, field

BODY_SECONDS = 60
IMAGE_KEYS = ("image", "images", "examples")


@dataclass(frozen=True)
class Limits:
    """Each is also a flag of `mner serve`."""

    max_body_bytes: int = field(default=20_000_000, metadata={"help": "of a request, with the images fetched for it"})
    max_posts: int = field(default=256, metadata={"help": "in a request"})
    max_characters: int = field(default=200_000, metadata={"help": "of a request's texts, labels and catalogue"})
    max_images: int = field(default=16, metadata={"help": "in a request, with its videos and its catalogue's examples"})
    max_pixels: int = field(default=50_000_000, metadata={"help": "of one image or frame"})
    max_video_seconds: int = field(default=180, metadata={"help": "of one video or animation"})
    max_queue: int = field(default=128, metadata={"help": "requests accepted and not yet answered"})

    def check(self, body: object) -> None:
        """Comes before validation, whose cost it bounds. Images aside, each character and each item counts as one."""
        if isinstance(body, dict) and isinstance(body.get("inputs"), list):
            check_limit("posts in the request", len(body["inputs"]), self.max_posts)
        count, pending = 0, [body]
        while pending:
            value = pending.pop()
            count += len(value) if isinstance(value, str | list | dict) else 0
            check_limit("characters in the request so far", count, self.max_characters)
            if isinstance(value, dict):
                pending += [item for key, item in value.items() if key not in IMAGE_KEYS]
                pending += value["labels"] if isinstance(value.get("labels"), dict) else []  # their names
                count += sum(len(value[key]) for key in IMAGE_KEYS if isinstance(value.get(key), list))
            pending += value if isinstance(value, list) else []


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
