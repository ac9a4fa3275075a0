from django import template

from worldmaps.analyses.plan import STAGES
from worldmaps.exports.text_report import interval_of, percent, value_of
from worldmaps.progress import spoken

register = template.Library()
register.filter("value", value_of)
register.filter("interval", interval_of)
register.filter("percent", percent)
register.filter("spoken", spoken)


@register.filter
def stage_title(name: str) -> str:
    return STAGES[name].title if name in STAGES else name


@register.filter
def css_percent(share: float) -> str:
    return f"{100 * share:.2f}%"
