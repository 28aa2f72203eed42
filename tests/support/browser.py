"""A browser that reaches only this machine."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
PHONE = {"width": 390, "height": 700}


@contextmanager
def phone(**settings):
    if shutil.which("chromium") is None:
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        yield browser.new_page(viewport=PHONE, reduced_motion="reduce", **settings)
