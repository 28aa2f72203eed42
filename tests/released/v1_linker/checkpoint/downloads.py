"""Downloads one file under a deadline and a size cap that hold over all its redirects."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing
from functools import cache

from huggingface_hub.utils import httpx

MAX_REDIRECTS = 10
HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; mner)", "Accept-Encoding": "identity"}
_ssl_context = cache(httpx.create_ssl_context)


async def _fetch(url: str, max_bytes: int, seconds: float) -> bytes:
    client = httpx.AsyncClient(headers=HEADERS, timeout=None, verify=_ssl_context())
    async with client, asyncio.timeout(seconds):
        request = client.build_request("GET", url)
        for _ in range(MAX_REDIRECTS + 1):  # followed here, because httpx would read each redirect's body whole
            async with aclosing(await client.send(request, stream=True)) as reply:
                if reply.next_request is not None:
                    request = reply.next_request
                    continue
                if not reply.is_success:
                    raise OSError(f"HTTP Error {reply.status_code}: {reply.reason_phrase}")
                data = bytearray()
                async for chunk in reply.aiter_bytes():
                    data += chunk
                    if len(data) > max_bytes:
                        break
                return bytes(data)
    raise OSError(f"it redirects more than {MAX_REDIRECTS} times")


def download(url: str, max_bytes: int, seconds: float) -> bytes:
    """Stops reading once it has more than `max_bytes`. Every failure is an OSError."""
    # Only a coroutine can be cancelled in the middle of a read. It gets its own thread, as Jupyter's has a loop.
    with ThreadPoolExecutor(1) as pool:
        try:
            return pool.submit(asyncio.run, _fetch(url, max_bytes, seconds)).result()
        except TimeoutError:
            raise TimeoutError(f"the download timed out after {seconds} seconds") from None
        except (httpx.HTTPError, httpx.InvalidURL, ExceptionGroup, OverflowError) as error:
            raise OSError(str(error) or type(error).__name__) from error
