"""What is throttled, and who counts as one visitor."""

import ipaddress
import unicodedata
from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest

from tasks.models import Run
from tasks.throttles import Throttle

MINUTE, QUARTER_HOUR, HOUR = (timedelta(minutes=minutes) for minutes in (1, 15, 60))


def address_of(request: HttpRequest) -> str:
    """Only what our own proxies added to X-Forwarded-For is believed."""
    chain = [*request.headers.get("X-Forwarded-For", "").split(","), request.META["REMOTE_ADDR"]]
    text = chain[max(-len(chain), -1 - settings.PROXIES)].strip() or chain[-1]
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return text
    if isinstance(address, ipaddress.IPv6Address):  # one household has a whole /64
        return str(address.ipv4_mapped or ipaddress.ip_network((address, 64), strict=False))
    return text


def password_guesses(request: HttpRequest, name: str) -> list[Throttle]:
    """The first is the tightest, so that a stranger cannot easily lock someone else out."""
    name, address = unicodedata.normalize("NFKC", name).strip().casefold(), address_of(request)
    limits = {f"{name} from {address}": 5, f"from {address}": 30, f"as {name}": 100}
    return [Throttle("wrong passwords", who, most, QUARTER_HOUR) for who, most in limits.items()]


def reset_requests(request: HttpRequest, email: str) -> list[Throttle]:
    limits = {f"for {email.casefold()}": 3, f"from {address_of(request)}": 10}
    return [Throttle("reset requests", who, most, HOUR) for who, most in limits.items()]


def sign_ups(request: HttpRequest) -> Throttle:
    return Throttle("sign-ups", address_of(request), 10, HOUR)


def questions(request: HttpRequest, run: Run) -> list[Throttle]:
    visitor = f"user {request.user.pk}" if request.user.is_authenticated else address_of(request)
    most = settings.QUESTIONS_A_MINUTE
    return [
        Throttle("questions", visitor, most, MINUTE),
        Throttle("questions about this run", str(run.pk), 5 * most, MINUTE),
    ]
