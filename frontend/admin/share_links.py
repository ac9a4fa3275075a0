"""Share links can be found and revoked here. Their tokens are never shown."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.defaultfilters import pluralize

from frontend.admin.records import RecordAdmin, link_to
from tasks.models import ShareLink


class ShareLinkAdmin(RecordAdmin):
    list_display = fields = ("shared_run", "owner", "created", "expires")
    list_display_links = None
    list_filter = (("run__owner", admin.RelatedOnlyFieldListFilter), "created_at")
    list_select_related = ("run__owner",)
    ordering = ("-created_at",)
    search_fields = ("run__title", "run__id", "run__owner__username")
    search_help_text = "By the run's title, id or owner."
    actions = ("revoke",)

    def lookup_allowed(self, lookup: str, value: str, request: Any = None) -> bool:
        """Django filters by any column in the address, which would spell out a token."""
        return not lookup.startswith("token") and super().lookup_allowed(lookup, value, request)

    @admin.display(description="Run", ordering="run__title")
    def shared_run(self, link: ShareLink) -> str:
        return link_to(link.run)

    @admin.display(ordering="run__owner__username")
    def owner(self, link: ShareLink) -> str:
        return link.run.owner.username

    @admin.display(ordering="expires_at")
    def expires(self, link: ShareLink) -> str:
        return f"{link.expires_at:%Y-%m-%d %H:%M}" if link.expires_at else "Never"

    @admin.action(description="Revoke")
    def revoke(self, request: HttpRequest, links: QuerySet[ShareLink]) -> None:
        for link in links:
            self.log_change(request, link.run, "Revoked a share link.")
        count, _ = links.delete()
        messages.success(request, f"Revoked {count:,} link{pluralize(count)}.")
