"""Whether this server can do its work, for load balancers and containers."""

import logging
from collections.abc import Callable

from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.urls import path
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from tasks.health import problems

Handler = Callable[[HttpRequest], HttpResponseBase]

logger = logging.getLogger(__name__)


@never_cache
@require_safe
def healthz(request: HttpRequest) -> JsonResponse:
    found = problems()
    for problem in filter(None, found.values()):
        logger.warning(problem)  # it may name hosts and users, so it is not for the reply
    states = {part: "failing" if problem else "ok" for part, problem in found.items()}
    return JsonResponse(states, status=503 if any(found.values()) else 200)


def answer_first(rest: Handler) -> Handler:
    """Middleware. A probe comes over plain http to a bare address, which the rest turns away."""
    return lambda request: healthz(request) if request.path_info == "/healthz" else rest(request)


urlpatterns = [path("healthz", healthz, name="healthz")]
