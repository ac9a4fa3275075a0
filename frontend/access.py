"""Who may see and change a run or upload. Others get a 404, which hides that it exists."""

from uuid import UUID

from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from tasks.models import Run, Upload


def may_manage(request: HttpRequest, owned: Run | Upload) -> bool:
    return request.user.is_superuser or request.user.pk == owned.owner_id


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


def managed_upload(request: HttpRequest, upload_id: UUID) -> Upload:
    upload = get_object_or_404(Upload, pk=upload_id)
    if not may_manage(request, upload):
        raise Http404
    return upload
