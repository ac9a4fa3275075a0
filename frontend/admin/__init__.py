"""Django's admin, for superusers. Autodiscovery is off, so each model is registered here."""

from django.contrib.auth.models import User
from django.urls import URLPattern, URLResolver, path

from frontend.admin.runs import RunAdmin
from frontend.admin.share_links import ShareLinkAdmin
from frontend.admin.site import site
from frontend.admin.stages import StageAdmin
from frontend.admin.uploads import UploadAdmin
from frontend.admin.users import AccountAdmin
from tasks.models import Run, ShareLink, Stage, Upload

site.register(Run, RunAdmin)
site.register(Stage, StageAdmin)
site.register(Upload, UploadAdmin)
site.register(ShareLink, ShareLinkAdmin)
site.register(User, AccountAdmin)

urlpatterns: list[URLPattern | URLResolver] = [path("admin/", site.urls)]
