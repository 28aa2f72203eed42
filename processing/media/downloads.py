"""Downloads one file under a deadline and a size cap. A URL that a stranger wrote reaches public addresses only."""

import asyncio
import socket
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import cache
from ipaddress import IPv6Address, ip_address, ip_network

from huggingface_hub.utils import httpx

DOWNLOAD_SECONDS, MAX_REDIRECTS = 15, 10
HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; mner)", "Accept-Encoding": "identity"}
NAT64, UNICAST = ip_network("64:ff9b::/96"), ip_network("2000::/3")
_ssl_context = cache(httpx.create_ssl_context)


@dataclass(frozen=True)
class PublicUrl:
    """An image source that is fetched from public addresses only, at every redirect, and through no proxy."""

    url: str

    def __str__(self) -> str:
        return self.url


def is_public(address: str) -> bool:
    """An IPv6 address that wraps an IPv4 one is judged by that."""
    parsed = ip_address(address)
    if isinstance(parsed, IPv6Address):
        wrapped = ip_address(parsed.packed[-4:]) if parsed in NAT64 else parsed.ipv4_mapped or parsed.sixtofour
        if wrapped is None and parsed not in UNICAST:
            return False
        parsed = wrapped or parsed
    return parsed.is_global and not parsed.is_multicast


async def resolve(host: str) -> list[str]:
    found = await asyncio.to_thread(socket.getaddrinfo, host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


class PublicTransport(httpx.AsyncHTTPTransport):
    """Connects to the very address that it checked, so that a second look-up cannot give another."""

    def __init__(self) -> None:
        # A connection whose certificate was checked for one name is not kept for another.
        super().__init__(verify=_ssl_context(), limits=httpx.Limits(max_keepalive_connections=0))

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        host = request.url.raw_host.decode()
        *others, last = await resolve(host)
        if not all(map(is_public, [*others, last])):
            raise PermissionError(f"{host} is not a public address; for an intranet, add --allow_private_urls")
        for address in others:
            with suppress(httpx.ConnectError, httpx.ConnectTimeout):
                return await self._ask(request, host, address)
        return await self._ask(request, host, last)

    async def _ask(self, request: httpx.Request, host: str, address: str) -> httpx.Response:
        extensions = {"sni_hostname": host, "timeout": {"connect": DOWNLOAD_SECONDS / 3}}
        pinned = httpx.Request(
            "GET", request.url.copy_with(host=address), headers=request.headers, extensions=extensions
        )
        return await super().handle_async_request(pinned)


async def _follow(client: httpx.AsyncClient, url: str, check_size: Callable[[int], None]) -> bytes:
    request = client.build_request("GET", url)
    for _ in range(MAX_REDIRECTS + 1):  # followed here, because httpx would read each redirect's body whole
        if request.url.scheme not in ("http", "https"):
            raise OSError("only http and https URLs are fetched")
        async with aclosing(await client.send(request, stream=True)) as reply:
            if reply.next_request is not None:
                request = reply.next_request
                continue
            if not reply.is_success:
                raise OSError(f"HTTP Error {reply.status_code}: {reply.reason_phrase}")
            data = bytearray()
            async for chunk in reply.aiter_bytes():
                data += chunk
                check_size(len(data))
            return bytes(data)
    raise OSError(f"it redirects more than {MAX_REDIRECTS} times")


async def fetch(url: str | PublicUrl, check_size: Callable[[int], None]) -> bytes:
    """`check_size` is told the size so far, and raises to stop. Every other failure is an OSError."""
    transport = PublicTransport() if isinstance(url, PublicUrl) else None
    client = httpx.AsyncClient(headers=HEADERS, timeout=None, verify=_ssl_context(), transport=transport)
    try:
        async with client, asyncio.timeout(DOWNLOAD_SECONDS):
            return await _follow(client, str(url), check_size)
    except TimeoutError:
        raise TimeoutError(f"the download timed out after {DOWNLOAD_SECONDS} seconds") from None
    except (httpx.HTTPError, httpx.InvalidURL, ExceptionGroup, OverflowError, UnicodeError) as error:
        raise OSError(str(error) or type(error).__name__) from error


def download(url: str | PublicUrl, check_size: Callable[[int], None]) -> bytes:
    # Only a coroutine can be cancelled in the middle of a read. It gets its own thread, as Jupyter's has a loop.
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, fetch(url, check_size)).result()
