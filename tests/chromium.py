"""Fixtures that drive the system's Chromium, which can reach nothing but this machine."""

import shutil
from urllib.parse import urlsplit

import pytest

LOOPBACK = ("127.0.0.1", "localhost")
FLAGS = [
    "--no-sandbox",
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND" + "".join(f", EXCLUDE {host}" for host in LOOPBACK),
]


# Not for the whole session: Playwright keeps an event loop running, which stops `asyncio.run`.
@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("google-chrome")
    assert program, "Chromium is missing; tools/chromium.sh installs it"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


def new_page(browser, width=1280, height=720):
    """A page whose `errors` lists what it threw or logged, and `outside` what it was refused."""
    page = browser.new_page(viewport={"width": width, "height": height})
    page.errors, page.outside = [], []

    def note_request(request):
        url = urlsplit(request.url)
        if url.scheme in ("http", "https") and url.hostname not in LOOPBACK:
            page.outside.append(request.url)

    page.on("request", note_request)
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    page.on("console", lambda line: line.type == "error" and page.errors.append(line.text))
    return page


@pytest.fixture
def page(browser):
    page = new_page(browser)
    yield page
    page.close()
