"""Static files straight from the apps' folders, compressed on the way."""

from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.middleware.gzip import GZipMiddleware
from whitenoise.middleware import WhiteNoiseMiddleware

TEXT = (".css", ".js", ".svg")


class CompressedFiles(WhiteNoiseMiddleware):  # type: ignore[misc]
    """WhiteNoise compresses only in a collect step, which a read-only package cannot have."""

    def serve(self, static_file: Any, request: HttpRequest) -> HttpResponseBase:
        # Compression weakens the tag, and WhiteNoise would not know its own again.
        if tag := request.META.get("HTTP_IF_NONE_MATCH"):
            request.META["HTTP_IF_NONE_MATCH"] = tag.removeprefix("W/")
        response: HttpResponseBase = super().serve(static_file, request)
        if request.method == "GET" and response.status_code == 200 and request.path.endswith(TEXT):
            return GZipMiddleware(self.get_response).process_response(request, response)
        return response
