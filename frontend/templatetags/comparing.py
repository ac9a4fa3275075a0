import hashlib

from django import template

from tasks.models import Run

register = template.Library()


@register.filter
def world_key(run: Run) -> str:
    """Equal for runs of one world. Not its name, which for an uploaded map holds a private id."""
    return hashlib.sha256(run.world.encode()).hexdigest()[:8]
