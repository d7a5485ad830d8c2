"""Any model's rows as lines of JSON that either database can load."""

import base64
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import islice
from typing import Any
from uuid import UUID

from django.db import connection, transaction
from django.db.migrations.loader import MigrationLoader
from django.db.models import AutoField, Field, JSONField, Model
from django.utils.duration import duration_iso_string

Migration = tuple[str, str]
BATCH = 200
_NOT_FOR_POSTGRESQL = re.compile("[\x00\ud800-\udfff]")


@contextmanager
def snapshot() -> Iterator[None]:
    """Every read inside sees one moment, and no writer waits. Nothing inside may write."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED")  # `atomic` would take the write lock.
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def models_at(migrations: Iterable[Migration]) -> dict[str, type[Model]]:
    """Every model that has a table once these have run, as it was then."""
    nodes = list(migrations)
    then = MigrationLoader(None).project_state(nodes).apps.get_models(include_auto_created=True) if nodes else []
    return {model._meta.label_lower: model for model in then if model._meta.managed and not model._meta.proxy}


def columns(model: type[Model]) -> dict[str, "Field[Any, Any]"]:
    return {field.attname: field for field in model._meta.local_concrete_fields if not field.generated}


def plain(value: object) -> str:
    """For `json.dumps`. Django's own encoder would round times to milliseconds."""
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    if isinstance(value, timedelta):
        return duration_iso_string(value)
    if isinstance(value, UUID | Decimal):
        return str(value)
    raise TypeError(f"A {type(value).__name__} cannot be written as JSON.")


def dump(model: type[Model]) -> Iterator[bytes]:
    encode = json.JSONEncoder(default=plain, separators=(",", ":")).encode
    for row in model._base_manager.order_by("pk").values_list(*columns(model)).iterator(BATCH):
        yield encode(row).encode() + b"\n"


def load(model: type[Model], names: Sequence[str], lines: Iterator[bytes]) -> None:
    """Plain SQL, because saving a model would stamp its `auto_now` columns anew."""
    quote, fields = connection.ops.quote_name, [columns(model)[name] for name in names]
    table, listed = quote(model._meta.db_table), ", ".join(quote(str(field.column)) for field in fields)
    insert = f"INSERT INTO {table} ({listed}) VALUES ({', '.join(['%s'] * len(fields))})"
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {table}")  # A migration may have put rows there.
        while rows := [json.loads(line) for line in islice(lines, BATCH)]:
            rows = _storable(rows) if cursor.db.vendor == "postgresql" else rows
            values = [[_prepared(*pair, cursor.db) for pair in zip(fields, row, strict=True)] for row in rows]
            cursor.executemany(insert, values)


def _prepared(field: "Field[Any, Any]", value: Any, database: Any) -> Any:
    if value is None and isinstance(field, JSONField) and not field.null:
        return field.get_db_prep_value(None, database)  # JSON's null, and not SQL's.
    return field.get_db_prep_save(None if value is None else field.to_python(value), database)


def _storable(value: Any) -> Any:
    if isinstance(value, dict):
        return {_storable(key): _storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_storable(item) for item in value]
    return _NOT_FOR_POSTGRESQL.sub("\ufffd", value) if isinstance(value, str) else value


def last_id(model: type[Model]) -> int:
    """The highest id ever given out. It can be above every row's, and a record in the trash may want it back."""
    if not isinstance(model._meta.pk, AutoField):
        return 0
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", _sequence(model))
        else:
            cursor.execute("SELECT seq FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
        return (cursor.fetchone() or [0])[0] or 0


def count_on_from(model: type[Model], last: int) -> None:
    if last <= last_id(model) or not isinstance(model._meta.pk, AutoField):
        return
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [*_sequence(model), last])
        else:
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [model._meta.db_table, last])


def _sequence(model: type[Model]) -> list[str]:
    return [connection.ops.quote_name(model._meta.db_table), str(model._meta.pk.column)]
