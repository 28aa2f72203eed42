"""Turns the ways in which libraries report a failed write, such as on a full disk, into one OSError."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class FailedWrite(OSError):
    pass


def why_a_write_failed(error: BaseException) -> str | None:
    from_rust = re.search(r"\(os error (\d+)\)", str(error))  # safetensors and tokenizers
    if (number := int(from_rust[1]) if from_rust else getattr(error, "errno", None)) in NO_ROOM:
        return os.strerror(number)
    # torch.save drops the system's reason.
    return "the disk may be full" if re.search("inline_container.*(write failed|unexpected pos)", str(error)) else None


@contextmanager
def failed_writes_explained(advice: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if (cause := why_a_write_failed(error)) is None:
            raise
        raise FailedWrite(f"a file could not be written ({cause}); {advice}") from error
