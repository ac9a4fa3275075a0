from django.contrib.auth import login
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from tasks.accounts import SignInTokens


@require_GET
@never_cache
@transaction.atomic  # of two requests with one link, the second must see the first's sign-in
def sign_in_by_link(request: HttpRequest, user_id: int, token: str) -> HttpResponse:
    user = User.objects.filter(pk=user_id, is_active=True).first()
    if user and SignInTokens().check_token(user, token):
        login(request, user)
    elif not request.user.is_authenticated:
        return render(request, "frontend/sign_in.html", {"spent": True}, status=403)
    return redirect("gallery")
