from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from frontend.compare.lessons import lessons


@require_safe
def show(request: HttpRequest) -> HttpResponse:
    taught = lessons()
    context = {
        "lessons": taught,
        "live": any(lesson.pending for lesson in taught.values()),
        "site": request.build_absolute_uri("/").rstrip("/"),
    }
    return render(request, "frontend/guide/page.html", context)
