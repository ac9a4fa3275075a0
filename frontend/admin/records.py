"""What the admin's pages of records have in common."""

from collections.abc import Mapping
from typing import Any

from django.contrib import admin
from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.text import capfirst

NOTHING = "—"  # Django would print a method's None on a record's page


class RecordAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Read-only but for the `editable` fields. Nothing is added or deleted."""

    editable: tuple[str, ...] = ()
    list_per_page = 50
    show_facets = admin.ShowFacets.NEVER  # a count for each choice of each filter

    @admin.display(ordering="created_at")
    def created(self, record: Any) -> str:
        return f"{record.created_at:%Y-%m-%d %H:%M}"

    def get_action_choices(self, request: HttpRequest, default_choices: Any = None) -> Any:
        return super().get_action_choices(request, [("", "Choose…")])

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return bool(self.editable) and super().has_change_permission(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return [name for name in self.fields or () if name not in self.editable]

    def save_model(self, request: HttpRequest, obj: Model, form: Any, change: bool) -> None:
        obj.save(update_fields=self.editable)  # a worker may be writing the other fields

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        title = capfirst(self.opts.verbose_name_plural)
        return super().changelist_view(request, {"title": title})

    def render_change_form(
        self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any
    ) -> HttpResponse:
        context |= {"title": str(context["original"]), "subtitle": None}
        return super().render_change_form(request, context, *args, **kwargs)


def link_to(record: Model, text: object = None) -> str:
    url = reverse(
        f"admin:{record._meta.app_label}_{record._meta.model_name}_change", args=[record.pk]
    )
    return format_html('<a href="{}">{}</a>', url, text or record)


def status_badge(status: str) -> str:
    return format_html('<span class="status {}">{}</span>', status, status.capitalize())


def lines(values: Mapping[str, object]) -> str:
    return format_html_join("", "<div><small>{}</small> {}</div>", values.items()) or NOTHING


def back(request: HttpRequest) -> HttpResponse | None:
    """For an action posted from another page than its list. None leads back to the list."""
    target = request.POST.get("back", "")
    return redirect(target) if _is_local(target) else None


def _is_local(target: str) -> bool:
    return target.startswith("/") and url_has_allowed_host_and_scheme(target, None)
