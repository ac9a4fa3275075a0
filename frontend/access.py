"""Who may see and change a run. Others get a 404, so that they cannot learn that it exists."""

from uuid import UUID

from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from tasks.models import Run


def may_manage(request: HttpRequest, run: Run) -> bool:
    return request.user.is_superuser or request.user.pk == run.owner_id


def visible_run(request: HttpRequest, run_id: UUID, with_stages: bool = True) -> Run:
    runs = Run.objects.prefetch_related("stages") if with_stages else Run.objects.all()
    run = get_object_or_404(runs, pk=run_id)
    if not (run.public or may_manage(request, run)):
        raise Http404
    return run


def managed_run(request: HttpRequest, run_id: UUID) -> Run:
    run = visible_run(request, run_id)
    if not may_manage(request, run):
        raise Http404
    return run
