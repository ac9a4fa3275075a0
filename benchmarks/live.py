"""From a click on the model's board to the answer on screen, with the model warm."""

import statistics
from collections.abc import Iterator

from playwright.sync_api import Page

# Every question is at a new move, so that the page's own cache never answers.
TIME_CLICKS = """async ([selector, moves]) => {
  const figure = document.getElementById("figure");
  const settled = async () => {
    while (figure.ariaBusy === "true") await new Promise((resolve) => setTimeout(resolve, 2));
  };
  const times = [];
  for (const move of moves) {
    const slider = Object.assign(document.getElementById("move"), { value: move });
    slider.dispatchEvent(new Event("input"));
    await settled();
    const began = performance.now();
    document.querySelector(selector).click();
    await settled();
    if (document.getElementById("undo").hidden) throw new Error("The question was refused.");
    times.push(performance.now() - began);
  }
  return times;
}"""
CLICKS = {
    "flip a disc": "#model-board [data-square=d4]",
    "what a move depends on": "#model-board .usable:not(.black, .white)",
}


def live_questions(page: Page) -> Iterator[tuple[str, str]]:
    page.goto("/")
    address = str(page.get_by_role("link", name="Othello-GPT").get_attribute("href"))
    yield from _clicks(page, address, "idle")
    page.goto("/runs/new/")
    page.get_by_label("Rides", exact=True).fill("200000")
    page.get_by_role("button", name="Start the run").click()
    page.get_by_text("left").first.wait_for()
    yield from _clicks(page, address, "during a long run")


def _clicks(page: Page, address: str, when: str) -> Iterator[tuple[str, str]]:
    page.goto(address)
    page.wait_for_selector("#figure[aria-busy=false]")
    for label, selector in CLICKS.items():
        _warm_up, *times = page.evaluate(TIME_CLICKS, [selector, list(range(10, 51))])
        figures = statistics.median(times), statistics.quantiles(times, n=20)[-1]
        yield f"Live, {when}: {label} (median, 95th)", "{:.0f} ms, {:.0f} ms".format(*figures)
