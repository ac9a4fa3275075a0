"""The three tabs of a street result, on one run of the bundled Midtown model."""

import pytest

from tests.harness.browser import launched

pytestmark = [pytest.mark.chromium, pytest.mark.redis]


@pytest.fixture(scope="module")
def browser():
    with launched() as chromium:
        yield chromium
