from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


def problem(request: HttpRequest, heading: str, why: object, status: int = 409) -> HttpResponse:
    context = {"heading": heading, "explanation": why}
    return render(request, "frontend/problem.html", context, status=status)
