"""Who is calling. `frontend.bearer` has checked the token already."""

from typing import cast

from django.contrib.auth.models import User
from django.http import HttpRequest
from ninja.security import HttpBearer


class PersonalToken(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> bool:
        return request.user.is_authenticated


TOKEN = PersonalToken()
TOKEN_OR_NONE = [TOKEN, lambda _request: True]  # for what is public, or opened by a link


def caller(request: HttpRequest) -> User:
    return cast(User, request.user)
