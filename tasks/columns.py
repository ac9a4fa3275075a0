"""Store values so that PostgreSQL takes, and gives back, just what SQLite does."""

import json
from typing import Any

from django.db import models


class VerbatimJSONField(models.JSONField):
    """JSON kept as text, so it cannot be searched by key.

    PostgreSQL's jsonb would sort the keys, rewrite the numbers and refuse a NUL.
    """

    def db_type(self, connection: Any) -> str:
        return "text"

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> str:
        return json.dumps(value, cls=self.encoder)


def fitted(model: type[models.Model], **values: Any) -> dict[str, Any]:
    """The values, with text made fit for its column: not too long, and with no NUL."""
    for name, value in values.items():
        if isinstance(value, str):
            text = value.encode(errors="replace").decode().replace("\0", "\N{SYMBOL FOR NULL}")
            values[name] = text[: getattr(model._meta.get_field(name), "max_length", None)]
    return values
