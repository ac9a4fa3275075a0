"""What a person waits for, in headless Chromium."""

import itertools
import statistics
import time
from collections.abc import Iterator

from playwright.sync_api import Page

from benchmarks.live import live_questions
from benchmarks.readers import many_readers
from benchmarks.serving import first_start

RECORD_FRAMES = """() => {
  window.frameTimes = [];
  const tick = (now) => { frameTimes.push(now); requestAnimationFrame(tick); };
  requestAnimationFrame(tick);
}"""
BYTES_FETCHED = "performance.getEntries().reduce((sum, each) => sum + (each.transferSize ?? 0), 0)"


def measure() -> Iterator[tuple[str, str]]:
    with first_start() as page:
        began = time.perf_counter()
        page.wait_for_function("() => document.querySelector('.card img')?.naturalWidth")
        yield "First start: the first example's picture", f"{time.perf_counter() - began:.0f} s"
        page.wait_for_selector("body:not([data-polling])")
        yield "First start: every example finished", f"{time.perf_counter() - began:.0f} s"
        yield from _manhattan_page(page)
        yield from many_readers(page)
        yield from live_questions(page)


def _manhattan_page(page: Page) -> Iterator[tuple[str, str]]:
    address = page.get_by_role("link", name="Published rides: random walks").get_attribute("href")
    began = time.perf_counter()
    page.goto(str(address))
    page.wait_for_function("() => !document.querySelector('.veil:not([hidden])')")
    yield "Manhattan page: both maps drawn", f"{time.perf_counter() - began:.1f} s"
    yield "Manhattan page: transferred", f"{page.evaluate(BYTES_FETCHED) / 1e6:.2f} MB"

    page.mouse.move(200, 400)
    page.mouse.down()
    page.evaluate(RECORD_FRAMES)
    for x, y in ((600, 700), (200, 400)) * 2:
        page.mouse.move(x, y, steps=40)
    times = page.evaluate("frameTimes")
    page.mouse.up()
    gaps = [later - earlier for earlier, later in itertools.pairwise(times)]
    frames = f"{statistics.median(gaps):.0f} ms, {statistics.quantiles(gaps, n=20)[-1]:.0f} ms"
    yield "Manhattan page: a frame while dragging (median, 95th percentile)", frames
