from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from tasks.throttles import ThrottledError


def problem(request: HttpRequest, heading: str, why: object, status: int = 409) -> HttpResponse:
    context = {"heading": heading, "explanation": why}
    return render(request, "frontend/problem.html", context, status=status)


def throttled(request: HttpRequest, error: ThrottledError) -> HttpResponse:
    response = problem(request, "Please wait a little", error, 429)
    response["Retry-After"] = error.seconds
    return response
