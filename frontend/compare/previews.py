"""The picture that a chat program or social site shows for a comparison or a leaderboard."""

import hashlib
from collections.abc import Sequence
from textwrap import shorten

from django.http import HttpResponse

from frontend.compare.marks import Axis
from frontend.compare.measures import Measure
from frontend.figures.studio import BusyError
from frontend.views.exports import PLAIN, RETRY_SECONDS, studio
from worldmaps.exports.figures.drawings import CONTENT_TYPES, Bar, BarChart, Picture, Words
from worldmaps.exports.text_report import value_of
from worldmaps.metrics import Metric

LONGEST_LABEL = 48


def bars(title: str, measure: Measure, rows: Sequence[tuple[str, Metric]]) -> BarChart:
    drawn = [(label, [Bar(each, value_of(each, measure.key), "model")]) for label, each in rows]
    shares = Axis(measure.key, (metric for _, metric in rows)).of_shares
    return BarChart(title, "", drawn, shares)


def key_to(labels: Sequence[tuple[str, str]]) -> str:
    return "   ".join(
        f"{key}: {shorten(title, LONGEST_LABEL, placeholder='…')}." for key, title in labels
    )


def preview(words: Words, charts: Sequence[BarChart], caption: str) -> HttpResponse:
    picture = Picture([charts], caption) if charts else None

    def draw() -> bytes:
        from worldmaps.exports.figures.rendering import card_bytes  # loads matplotlib

        return card_bytes(picture, words)

    try:
        image = studio.get(hashlib.sha256(repr((words, picture)).encode()).hexdigest(), draw)
    except BusyError as error:
        return HttpResponse(str(error), PLAIN, status=503, headers={"Retry-After": RETRY_SECONDS})
    return HttpResponse(image, CONTENT_TYPES["png"])
