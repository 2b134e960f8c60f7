"""Real Chromium, signed in to a vault's dashboard."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
# These keep it off the network.
_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@contextmanager
def chromium():
    if not CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "Chromium is not on PATH, so the dashboard was not tested in a browser"
        )
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS)


def sign_in(browser, vault, **options):
    page = browser.new_page(**options)
    page.goto(vault.cli("ui", "--no-browser").stdout.strip())
    page.root = page.url
    return page
