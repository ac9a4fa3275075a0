from typing import Any, cast

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.db.models import Case, Exists, OuterRef, Q, QuerySet, When
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from frontend.compare.shelf import Shelf
from frontend.run_view import RunView
from tasks.examples import COMPARED, EXAMPLES
from tasks.lineage import pending_in_public, replaced_in_public
from tasks.models import UNFINISHED, Run, Stage, Status
from worldmaps.analyses.plan import ANALYSES

PAGE_SIZE = 24


@require_safe
def gallery(request: HttpRequest) -> HttpResponse:
    stages = Stage.objects.filter(run=OuterRef("pk"))
    worth_showing = Q(status=Status.DONE, name__in=ANALYSES) | Q(status__in=UNFINISHED)
    public = Run.objects.filter(public=True).alias(shown=Exists(stages.filter(worth_showing)))
    public = public.exclude(replaced_in_public()).exclude(
        pk__in=Run.objects.filter(pending_in_public())
    )
    # People's runs come first, newest first; then the examples, in their own order.
    example_order = Case(*(When(example=name, then=n) for n, name in enumerate(EXAMPLES)))
    runs = public.filter(shown=True).order_by(example_order.asc(nulls_first=True), "-created_at")
    failed = public.filter(shown=False, stages__status=Status.FAILED).exclude(example="")
    context: dict[str, Any] = page_of_runs(request, runs) | {
        "failed_examples": failed.filter(rerun_of=None).distinct().order_by("created_at")
    }
    if last := [view for view in context["views"] if view.run.example == COMPARED[-1]]:
        context["trio"] = Shelf(COMPARED).trio()
        context["trio_after"] = last[-1]
    return render(request, "frontend/gallery.html", context)


@require_safe
@login_required
def my_runs(request: HttpRequest) -> HttpResponse:
    runs = Run.objects.filter(owner=cast(User, request.user))
    return render(request, "frontend/my_runs.html", page_of_runs(request, runs))


def page_of_runs(request: HttpRequest, runs: QuerySet[Run]) -> dict[str, Any]:
    page = Paginator(runs.prefetch_related("stages"), PAGE_SIZE).get_page(request.GET.get("page"))
    views = [RunView(run) for run in page]
    return {"page": page, "views": views, "live": any(view.run.active for view in views)}
