from django import template
from django.http import HttpRequest

from frontend.relatives import Relatives
from tasks.models import Run

register = template.Library()


@register.simple_tag
def relatives_of(request: HttpRequest, run: Run) -> Relatives:
    """Kept on the request, because the notice and the panel both ask."""
    known: dict[object, Relatives] = vars(request).setdefault("relatives", {})
    if run.pk not in known:
        known[run.pk] = Relatives(request, run)
    return known[run.pk]
