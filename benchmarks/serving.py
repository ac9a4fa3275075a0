"""A first start of the whole product, with a browser signed in to it."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright


@contextmanager
def first_start() -> Iterator[Page]:
    """Nothing is cached: no database, no downloads, no compiled loops."""
    command = [sys.executable, str(Path(__file__).parents[1] / "manage.py"), "serve", "--port", "0"]
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        environment = os.environ | {"WORLDMAPS_HOME": home, "NUMBA_CACHE_DIR": f"{home}/numba"}
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as server:
            try:
                assert server.stdout
                links = (re.search(r"(http://[\d.:]+)/\S+", line) for line in server.stdout)
                link = next(filter(None, links))
                page = browser.new_page(base_url=link[1], viewport={"width": 1440, "height": 900})
                page.set_default_timeout(1_800_000)
                page.goto(link[0])
                yield page
            finally:
                server.terminate()
