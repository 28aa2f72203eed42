"""The key and the limits. Fetching is tested with a mock resolver and a mock transport, so no address is called."""

import asyncio
import socket
import struct
import zlib

import httpx2
import pytest

from mner.processing.media import downloads
from mner.server import gate
from support.corpora import picture
from support.http_server import data_uri, near, png, running
from support.servers import serving

TEXT, PHOTO = "Bo visits Oslo today", png(picture())
PUBLIC, PUBLIC_TOO = "93.184.0.1", "93.184.0.2"
LIMITS = {"max_body_bytes": 5000, "max_posts": 3, "max_characters": 300, "max_images": 2, "max_pixels": 4000}


@pytest.fixture(scope="module")
def client(ner):
    with running(ner, fetch_urls=True, **LIMITS) as client:
        yield client


@pytest.fixture(autouse=True)
def web(monkeypatch):
    """Hosts by name, pages by path, and the requests that were made."""

    class Web:
        hosts, pages, asked = {"photos.test": [PUBLIC]}, {"/a.png": (200, {}, PHOTO)}, []

    async def resolve(host):
        if host not in Web.hosts:
            raise socket.gaierror("no such host")
        return Web.hosts[host]

    async def answer(_, request):
        Web.asked.append(request)
        status, headers, body = Web.pages.get(request.url.path, (404, {}, b""))
        if status is None:
            await asyncio.Event().wait()
        if request.url.host == PUBLIC_TOO:
            raise httpx2.ConnectError("unreachable")
        return httpx2.Response(status, headers=headers, stream=httpx2.ByteStream(body))

    Web.real_send = httpx2.AsyncHTTPTransport.handle_async_request
    monkeypatch.setattr(downloads, "resolve", resolve)
    monkeypatch.setattr(httpx2.AsyncHTTPTransport, "handle_async_request", answer)
    return Web


def with_image(client, image, **parameters):
    return client.post("/entities", json={"inputs": {"text": TEXT, "image": image}, "parameters": parameters})


def header_only(width, height):
    """A PNG that states a size, and has no pixels to decode."""
    header = b"IHDR" + struct.pack(">II", width, height) + PHOTO[24:29]
    return data_uri(PHOTO[:12] + header + struct.pack(">I", zlib.crc32(header)) + PHOTO[33:45])


def test_the_key_guards_all_but_health_and_docs(ner, web):
    with running(ner, api_key="sesame") as client:
        for headers in ({}, {"Authorization": "Bearer sesam"}, {"Authorization": b"Bearer \xe9"}):
            routes = [client.post(route, json={}, headers=headers) for route in ("/", "/entities", "/link", "/spot")]
            assert {reply.status_code for reply in [*routes, client.get("/metrics", headers=headers)]} == {401}
        assert [
            route for route in ("/health", "/openapi.json") if "sesame" in client.get(route).raise_for_status().text
        ] == []
        client.headers["Authorization"] = "Bearer sesame"
        assert client.post("/entities", json={"inputs": TEXT}).json() == near(ner(TEXT))
        assert "without --fetch_urls" in with_image(client, "http://photos.test/a.png").text
    assert web.asked == []


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"inputs": "a" * 5000}, "bytes in the body: 5,0"),
        ({"inputs": ["a"] * 4}, "posts in the request: 4, and the limit is 3"),
        ({"inputs": ["a" * 200] * 2}, "characters in the request"),
        ({"inputs": "a", "parameters": {"labels": {"a" * 400: None}}}, "characters in the request"),
        ({"inputs": {"text": "a", "image": [data_uri(PHOTO)] * 3}}, "images in the request: 3, and the limit is 2"),
        ({"inputs": {"text": "a", "image": header_only(100, 41)}}, "post 0, image 0: pixels: 4,100, and the limit is"),
        ({"inputs": {"text": "a", "image": header_only(10**5, 10**5)}}, "far over the limit of 4,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_limits(client, body, cause):
    reply = client.post("/entities", json=body)
    assert (reply.status_code, cause in reply.json()["error"]) == (413, True), reply.text


@pytest.mark.parametrize(
    ("rest", "status"),
    [
        (b"Content-Length: 1000000000\r\n\r\n", 413),
        (b"Transfer-Encoding: chunked\r\n\r\n1800\r\n" + b" " * 0x1800 + b"\r\n", 413),
        (b"Content-Length: 10\r\n\r\n{", 408),
    ],
    ids=["declared", "streamed", "stalled"],
)
def test_a_body_is_refused_before_it_ends(client, rest, status, monkeypatch):
    monkeypatch.setattr(gate, "BODY_SECONDS", 0.05 if status == 408 else 60)
    with socket.create_connection(("127.0.0.1", client.base_url.port), timeout=60) as connection:
        connection.sendall(b"POST /entities HTTP/1.1\r\nHost: here\r\n" + rest)
        assert connection.recv(12) == b"HTTP/1.1 %d" % status


def test_no_path_is_opened(client, tmp_path):
    (path := tmp_path / "private.png").write_bytes(PHOTO)
    for image in (str(path), path.as_uri(), [str(path)], {"path": str(path)}, [{"path": str(path)}], [[str(path)]]):
        assert with_image(client, image, on_image_error="skip").status_code == 422
        for route, more in (("/link", {"text": "a", "entities": []}), ("/spot", {"names": ["a"]})):
            assert "data URI" in client.post(route, json={"inputs": {"image": image} | more}).json()["error"]
    assert "opens no paths" in client.post("/entities", files={"text": (None, "a"), "image": (None, str(path))}).text


def test_a_url_is_fetched_from_the_address_that_was_checked(client, ner, web):
    web.hosts["cdn.test"] = [PUBLIC_TOO, PUBLIC]
    web.pages["/Zürich 1.png"] = (302, {"Location": "https://cdn.test:8443/a.png"}, b"")
    assert with_image(client, "http://photos.test/Zürich 1.png").json() == near(ner(TEXT, image=PHOTO))
    assert [(each.url.host, each.headers["Host"], each.extensions["sni_hostname"]) for each in web.asked] == [
        (PUBLIC, "photos.test", "photos.test"),
        (PUBLIC_TOO, "cdn.test:8443", "cdn.test"),
        (PUBLIC, "cdn.test:8443", "cdn.test"),
    ]


def test_a_fetch_over_a_real_socket(client, ner, web, monkeypatch):
    web.hosts["photos.test"] = ["127.0.0.1"]
    monkeypatch.setattr(downloads, "is_public", lambda address: address == "127.0.0.1")
    monkeypatch.setattr(httpx2.AsyncHTTPTransport, "handle_async_request", web.real_send)
    with serving(lambda _, path, __: (200, {}, PHOTO) if path == "/b" else (301, {"Location": "b"}, b"")) as mock:
        reply = with_image(client, mock.replace("127.0.0.1", "photos.test") + "/a")
    assert reply.json() == near(ner(TEXT, image=PHOTO))


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.9",
        "0.0.0.0",
        "10.0.0.7",
        "172.16.0.7",
        "192.168.0.7",
        "169.254.7.7",
        "100.64.0.7",
        "224.0.0.7",
        "::1",
        "::",
        "fe80::7",
        "fd00::7",
        "fec0::7",
        "ff0e::7",
        "::ffff:10.0.0.7",
        "::10.0.0.7",
        "64:ff9b::10.0.0.7",
        "2002:a00:7::",
    ],
)
def test_no_private_address_is_fetched_even_after_a_redirect(client, web, address):
    web.hosts["inside.test"] = [PUBLIC, address]
    web.pages["/hop"] = (307, {"Location": "http://inside.test/a.png"}, b"")
    for url in ("http://inside.test/a.png", "http://photos.test/hop"):
        reply = with_image(client, url)
        assert (reply.status_code, "inside.test is not a public address" in reply.text) == (422, True)
    assert [request.headers["Host"] for request in web.asked] == ["photos.test"]


def test_an_intranet_is_reached_with_its_flag(ner, web):
    web.hosts["inside.test"] = ["10.0.0.7"]
    with running(ner, fetch_urls=True, allow_private_urls=True) as client:
        assert with_image(client, "http://inside.test/a.png").json() == near(ner(TEXT, image=PHOTO))


def test_public_ipv6_is_allowed():
    assert all(map(downloads.is_public, ["2a00:1::7", f"::ffff:{PUBLIC}", f"64:ff9b::{PUBLIC}"]))


@pytest.mark.parametrize(
    ("page", "status", "cause"),
    [
        ((404, {}, b""), 422, "HTTP Error 404"),
        ((302, {"Location": "/b"}, b""), 422, "redirects more than 10 times"),
        ((302, {"Location": "file:///a.png"}, b""), 422, "only http and https"),
        ((302, {"Location": "http://unknown.test/"}, b""), 422, "no such host"),
        ((302, {"Location": "http://photos.test:port/"}, b""), 422, "cannot be read"),
        ((200, {}, PHOTO + bytes(3000)), 413, "bytes in the body and its downloads"),
        ((None, {}, b""), 422, "the download timed out"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failed_fetch_is_told_its_cause(client, web, page, status, cause, monkeypatch):
    monkeypatch.setattr(downloads, "DOWNLOAD_SECONDS", 15 if page[0] else 0.05)
    web.pages["/b"] = page
    reply = with_image(client, ["http://photos.test/b"] * 2)
    assert (reply.status_code, cause in reply.json()["error"]) == (status, True), reply.text
