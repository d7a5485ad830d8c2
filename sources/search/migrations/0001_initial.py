from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

_ADD = "INSERT INTO search_fts(rowid, terms) VALUES (new.id, new.terms);"
_DROP = "INSERT INTO search_fts(search_fts, rowid, terms) VALUES ('delete', old.id, old.terms);"
# Terms arrive already split and stemmed, so neither database parses them again.
# SQLite drops a table's triggers when a migration remakes it: such a migration must add them back.
FULL_TEXT = {
    "sqlite": [
        """CREATE VIRTUAL TABLE search_fts USING fts5(
            terms, content=search_passage, content_rowid=id, columnsize=0, detail=none, tokenize="ascii tokenchars '_'")""",
        f"CREATE TRIGGER search_added AFTER INSERT ON search_passage BEGIN {_ADD} END",
        f"CREATE TRIGGER search_removed AFTER DELETE ON search_passage BEGIN {_DROP} END",
        f"""CREATE TRIGGER search_changed AFTER UPDATE OF terms ON search_passage
            WHEN old.terms != new.terms BEGIN {_DROP} {_ADD} END""",
    ],
    "postgresql": [
        """ALTER TABLE search_passage ADD words tsvector
            GENERATED ALWAYS AS (array_to_tsvector(string_to_array(terms, ' '))) STORED""",
        "CREATE INDEX search_passage_words ON search_passage USING gin (words) WITH (gin_pending_list_limit = 256)",
    ],
}


def add_full_text(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for statement in FULL_TEXT[editor.connection.vendor]:
        editor.execute(statement)


def drop_full_text(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    if editor.connection.vendor == "sqlite":
        editor.execute("DROP TABLE search_fts")


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Passage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(max_length=40)),
                ("object_id", models.TextField()),
                ("position", models.PositiveIntegerField()),
                ("record", models.BigIntegerField()),
                ("length", models.PositiveIntegerField()),
                ("stamp", models.IntegerField()),
                ("embedder", models.IntegerField(db_index=True, default=0)),
                ("terms", models.TextField()),
                ("title", models.TextField()),
                ("text", models.TextField()),
                ("uri", models.TextField()),
                ("untrusted", models.BooleanField(default=False)),
                ("metadata", models.JSONField(default=dict)),
                ("vector", models.BinaryField(null=True)),
            ],
            options={
                "indexes": [
                    models.Index(fields=["id", "record", "length", "stamp", "embedder"], name="search_passage_ranking")
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("kind", "object_id", "position"), name="search_passage_place")
                ],
            },
        ),
        migrations.RunPython(add_full_text, drop_full_text),
    ]
