"""A real Chromium, on pages that may not reach beyond their own server."""

from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from tests.harness.plugin import chromium

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
WIDE = {"viewport": {"width": 1400, "height": 1000}}


@contextmanager
def launched():
    expect.set_options(timeout=90_000)
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=chromium(), args=quiet)


@contextmanager
def visiting(browser, server, **options):
    """A page that fails the test on a script's error or a request to another host."""
    with browser.new_context(base_url=server.url, **WIDE | options) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("request", lambda r: r.url.startswith(server.url) or faults.append(r.url))
        yield page
        assert faults == []


def sign_in(page, server):
    process = server.spawn("signin")
    process.wait(60)
    page.goto(process.log.read_text().strip())


def overflows(page):
    return page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]
