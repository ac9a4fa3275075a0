from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path, register_converter

from frontend import admin
from frontend.access import RunAddress
from frontend.views import (
    accounts,
    board_files,
    exports,
    health,
    lists,
    live,
    runs,
    street_files,
    uploads,
)

register_converter(RunAddress, "run")

run_patterns = [
    *exports.urlpatterns,
    path("", runs.show, name="run"),
    path("cancel/", runs.cancel, name="cancel"),
    path("again/", runs.again, name="again"),
    path("thumbnail.svg", runs.thumbnail, name="thumbnail"),
    path("map/<slug:layer>.geojson", street_files.geojson, name="geojson"),
    path("map/<slug:layer>.graphml", street_files.graphml, name="graphml"),
    path("probes.safetensors", board_files.probe_weights, name="probe-weights"),
    path("malformed-lines.txt", runs.malformed_lines, name="malformed-lines"),
    # What the page's scripts fetch. These may change between releases.
    path("page/boards.json", board_files.overview, name="boards"),
    path("page/game/<int:number>.json", board_files.game, name="game"),
    path("page/ask/", live.ask, name="ask"),
    path("page/ask/<uuid:question_id>/", live.answer, name="answer"),
    path("page/world.json", street_files.world_data, name="world-data"),
    path("page/<slug:layer>.json", street_files.layer_data, name="layer-data"),
]

upload_patterns = [
    path("", uploads.show, name="upload"),
    path("analyse/", uploads.analyse, name="analyse-upload"),
    path("correct/", uploads.correct, name="correct-upload"),
    path("rename/", uploads.rename, name="rename-upload"),
    path("delete/", uploads.delete, name="delete-upload"),
    path("page/map.svg", uploads.picture, name="upload-picture"),
]

urlpatterns = [
    *admin.urlpatterns,
    *health.urlpatterns,
    path("", lists.gallery, name="gallery"),
    path("runs/", lists.my_runs, name="my-runs"),
    path("runs/new/", runs.new, name="new-run"),
    path("runs/<run:run_id>/", include(run_patterns)),
    path("uploads/", uploads.index, name="uploads"),
    path("uploads/<uuid:upload_id>/", include(upload_patterns)),
    path("sign-in/", LoginView.as_view(template_name="frontend/sign_in.html"), name="sign-in"),
    path("sign-in/<int:user_id>/<str:token>/", accounts.sign_in_by_link, name="sign-in-link"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
]
