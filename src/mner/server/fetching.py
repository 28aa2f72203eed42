"""Downloads an image that a request names, from public addresses only."""

import asyncio
import socket
import ssl
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from ipaddress import IPv6Address, ip_address, ip_network

import httpx2

from .settings import Refusal

FETCH_SECONDS, MAX_REDIRECTS = 15, 5
NAT64, UNICAST = ip_network("64:ff9b::/96"), ip_network("2000::/3")
HEADERS = {"User-Agent": f"mner/{version('mner')}", "Accept-Encoding": "identity"}


class FetchError(ValueError):
    """The address was allowed, and gave no image."""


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


@cache
def _certificates() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


def new_transport() -> httpx2.AsyncBaseTransport:
    """One for each request, so that no connection checked for one name is reused for another. It uses no proxy."""
    return httpx2.AsyncHTTPTransport(verify=_certificates())


async def _open(transport: httpx2.AsyncBaseTransport, url: httpx2.URL) -> httpx2.Response:
    """Connects to the very address that was checked, so that a second look-up cannot give another."""
    if url.scheme not in ("http", "https") or not url.host:
        raise Refusal(422, "only http and https URLs are fetched")
    host = url.raw_host.decode()
    *addresses, last = await resolve(host)
    if not all(map(is_public, [*addresses, last])):
        raise Refusal(422, f"{host} is not a public address, so it is not fetched")

    async def ask(address: str) -> httpx2.Response:
        request = httpx2.Request(
            "GET",
            url.copy_with(host=address),
            headers=HEADERS | {"Host": url.netloc.decode()},
            extensions={"sni_hostname": host, "timeout": {"connect": FETCH_SECONDS / 3}},
        )
        return await transport.handle_async_request(request)

    for address in addresses:
        try:
            return await ask(address)
        except (httpx2.ConnectError, httpx2.ConnectTimeout):
            continue
    return await ask(last)


async def _follow(url: httpx2.URL, spend: Callable[[int], None]) -> bytes:
    for _ in range(MAX_REDIRECTS + 1):
        async with new_transport() as transport:
            response = await _open(transport, url)
            try:
                if response.has_redirect_location:
                    url = url.join(response.headers["location"])
                    continue
                if response.status_code != 200:
                    raise FetchError(f"its host answered {response.status_code}")
                data = bytearray()
                async for chunk in response.aiter_raw():  # never inflated, so the count is of what is held
                    spend(len(chunk))
                    data += chunk
                return bytes(data)
            finally:
                await response.aclose()
    raise FetchError(f"it redirects more than {MAX_REDIRECTS} times")


async def fetch(url: str, spend: Callable[[int], None]) -> bytes:
    """`spend` is told of each chunk's size, and raises to stop. One deadline holds over all redirects."""
    try:
        async with asyncio.timeout(FETCH_SECONDS):
            return await _follow(httpx2.URL(url), spend)
    except TimeoutError:
        raise FetchError(f"the download took over {FETCH_SECONDS} seconds") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, UnicodeError) as error:
        raise FetchError(str(error) or type(error).__name__) from None
