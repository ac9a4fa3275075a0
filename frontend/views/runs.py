from typing import cast

from django.conf import settings
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from frontend.access import managed_run, may_manage, visible_run
from frontend.forms import RunForm
from frontend.panels import panels_of
from frontend.run_view import RunView
from frontend.views import board_files, street_files
from frontend.views.problems import problem
from frontend.views.stored import stored_file
from tasks import artifacts, transitions
from tasks.heartbeat import has_worker
from tasks.models import Queue, Stage
from tasks.runs import run_again, start_run
from worldmaps.errors import WorldMapsError


@require_http_methods(["GET", "HEAD", "POST"])
@login_required
def new(request: HttpRequest) -> HttpResponse:
    user, data = cast(User, request.user), request.POST if request.method == "POST" else None
    form = RunForm(user, data, request.GET.get("source", ""))
    if form.is_valid():
        run = start_run(user, **form.request())
        return redirect("run", run.pk)
    return render(request, "frontend/new_run.html", {"form": form})


@require_safe
def show(request: HttpRequest, run_id: str) -> HttpResponse:
    run = visible_run(request, run_id)
    panels = panels_of(run)
    context = {
        "view": RunView(run),
        "run": run,
        "panels": panels,
        "illegal": next((panel["illegal"] for panel in panels if "illegal" in panel), None),
        "may_manage": may_manage(request, run),
        "may_repeat": request.user.pk == run.owner_id
        if run.given
        else request.user.is_authenticated,
        "live": run.active,
        "no_worker": run.active and not has_worker(*Queue.values),
        "tiles": {"url": settings.TILE_URL, "credit": settings.TILE_CREDIT},
    }
    return render(request, "frontend/run.html", context)


@require_POST
@login_required
def cancel(request: HttpRequest, run_id: str) -> HttpResponse:
    transitions.cancel(managed_run(request, run_id), request.POST.get("stage"))
    return redirect("run", run_id)


@require_POST
@login_required
def again(request: HttpRequest, run_id: str) -> HttpResponse:
    try:
        run = run_again(visible_run(request, run_id), cast(User, request.user))
    except WorldMapsError as error:
        return problem(request, "This run cannot be repeated", error)
    return redirect("run", run.pk)


@require_safe
def thumbnail(request: HttpRequest, run_id: str) -> HttpResponse:
    run = RunView(visible_run(request, run_id))
    boards = board_files.thumbnail if run.has_probes else board_files.illegal_move_thumbnail
    view = boards if run.has_boards else street_files.thumbnail
    return view(request, run_id)


@stored_file("sequences", content_type="text/plain; charset=utf-8")
def malformed_lines(stages: dict[str, Stage]) -> bytes:
    details = artifacts.load(stages["sequences"]).details
    lines, unit = details["malformed_lines"], details.get("unit", "line").capitalize()
    if not lines:
        raise Http404
    return "".join(f"{unit} {each['line']}: {each['problem']}.\n" for each in lines).encode()
