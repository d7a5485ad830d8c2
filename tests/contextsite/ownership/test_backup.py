import hashlib
import json
import os
import shutil
import threading
import uuid
import zipfile
from datetime import UTC, date, datetime

import httpx
import pytest
from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor
from hypothesis import Phase, example, given
from hypothesis import settings as limits
from hypothesis import strategies as st

from contextsite import database, options
from contextsite.changes import services as changes
from contextsite.changes.models import Filing
from contextsite.errors import Conflict, Invalid, Unavailable
from contextsite.identity.models import Account
from contextsite.ownership import archive, automatic, backup, contents, restore, tables
from contextsite.process import instance as running
from contextsite.registry import Registry
from inbox.models import Reply, Update
from sources.crm.models import Contact, Note
from sources.knowledge import options as knowledge
from sources.knowledge import scan
from sources.knowledge.models import Page
from tests.instance import Instance
from tests.support import empty_database, eventually, marked_run, use

HOME = settings.CONTEXT_HOME
ODD = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\x00"), max_size=8)
MOMENTS = st.datetimes(datetime(1900, 1, 1), datetime(9000, 1, 1), timezones=st.just(UTC))
JSON = st.recursive(
    ODD | st.booleans() | st.integers(-(2**62), 2**62), lambda inner: st.lists(inner) | st.dictionaries(ODD, inner)
)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup.zip"


def kept_models():
    found = apps.get_models(include_auto_created=True)
    return [model for model in found if model._meta.label_lower not in contents.caches and not model._meta.proxy]


def everything():
    return {model._meta.label: list(model._base_manager.order_by("pk").values()) for model in kept_models()}


def wipe():
    empty_database()
    for name in ("knowledge", "skills"):
        shutil.rmtree(HOME / name, ignore_errors=True)


def populate(words, moment, data):
    """A row in every table, whichever apps are installed."""
    made = {}

    def value(field):
        if field.is_relation:
            return None if field.related_model is field.model else row(field.related_model)
        by_type = {
            models.JSONField: data,
            models.DateTimeField: moment,
            models.DateField: date(2024, 2, 29),
            models.UUIDField: uuid.uuid4(),
            models.BinaryField: words.encode(),
            models.IntegerField: 7,
            models.FloatField: 0.1,
            models.BooleanField: bool(field.get_default()),
            models.GenericIPAddressField: "127.0.0.1",
            models.CharField | models.TextField: f"x{words}"[: field.max_length],
        }
        if field.choices:
            return field.choices[0][0]
        return next((given for kind, given in by_type.items() if isinstance(field, kind)), field.get_default())

    def row(model):
        if model not in made:
            fields = [field for field in model._meta.concrete_fields if not isinstance(field, models.AutoField)]
            values = {field.name: value(field) for field in fields}
            made[model] = model._base_manager.first() or model._base_manager.bulk_create([model(**values)])[0]
        return made[model]

    for model in kept_models():
        row(model)


@limits(max_examples=3, phases=[Phase.explicit, Phase.generate])
@given(words=ODD, moment=MOMENTS, data=JSON)
@example("\"'\\\n\r\u2028%s😀\u202e", datetime(2027, 3, 4, 5, 6, 7, 123456, UTC), {"": ["null", None, 0.1, "\\u0000"]})
def test_backup_then_restore_loses_no_row(file, monkeypatch, words, moment, data):
    monkeypatch.setattr(contents, "after_restore", Registry())  # These rows are not fit to be indexed.
    wipe()
    populate(words, moment, data)
    before = everything()
    assert all(before.values())
    backup.save(file)
    wipe()
    restore.restore(file)
    assert everything() == before


@limits(max_examples=5, phases=[Phase.generate])
@given(words=ODD, moment=MOMENTS, data=JSON)
def test_any_row_survives_its_line_of_json(words, moment, data):
    wipe()
    populate(words, moment, data)
    before = everything()
    lines = {model: list(tables.dump(model)) for model in kept_models()}
    with transaction.atomic():
        for model, dumped in lines.items():
            tables.load(model, list(tables.columns(model)), iter(dumped))
    assert everything() == before


def test_files_marks_search_secrets_and_the_trash_come_back(file, tmp_path, owner, owner_api, save, write_page):
    knowledge.PATH.set(str(tmp_path / "vault"))
    options.GOOGLE_CLIENT_SECRET.set("hunter2")
    write_page("heard/rumour.md", "A rumour about zeppelins", by=marked_run(owner))
    attachments = {"img/a b%20\\é.png": b"\x89PNG\x00", os.fsdecode(b"caf\xe9.bin"): b"", ".obsidian/app.json": b"{}"}
    for name, content in {**attachments, ".git/config": b"left out"}.items():
        (tmp_path / "vault" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "vault" / name).write_bytes(content)
    (tmp_path / "vault/link.md").symlink_to(HOME / "secret_key")
    (HOME / "skills/mine").mkdir(parents=True)
    (HOME / "skills/mine/SKILL.md").write_text("Mine")
    save("note", title="Airships", body="Quokkas like zeppelins")
    trashed = save("contact", name="Tomas Berg")
    use(owner, "update_crm", changes=[{"op": "delete", "kind": "contact", "id": trashed.pk}])
    deletion = Filing.objects.first()

    manifest = backup.save(file)
    assert file.stat().st_mode & 0o777 == 0o600
    assert "search.passage" not in manifest.tables and manifest.tables["crm.note"].rows == 1
    wipe()
    restore.restore(file)

    restored = {path.relative_to(HOME / "knowledge").as_posix() for path in (HOME / "knowledge").rglob("*.*")}
    assert restored == {*attachments, ".obsidian", "heard/rumour.md"}
    assert all((HOME / "knowledge" / name).read_bytes() == content for name, content in attachments.items())
    assert (HOME / "skills/mine/SKILL.md").read_text() == "Mine"
    assert options.GOOGLE_CLIENT_SECRET.get() == "hunter2"
    assert len(owner_api.get("search/", q="zeppelins").json()["results"]) == 2
    assert Page.objects.get().untrusted
    assert save("contact", name="Newer Person").pk > trashed.pk
    changes.undo(owner, deletion.pk)
    assert Contact.objects.count() == 2


def test_a_page_written_during_the_backup_keeps_its_text_and_mark(file, monkeypatch, owner, write_page):
    write_page("old.md", "First")
    os.utime(HOME / "knowledge/old.md", (1, 1))
    snapshot = tables.snapshot

    def write_then_snapshot():
        write_page("old.md", "Second")
        write_page("late.md", "Planted", by=marked_run(owner))
        return snapshot()

    monkeypatch.setattr(tables, "snapshot", write_then_snapshot)
    backup.save(file)
    wipe()
    restore.restore(file)
    scan.scan()
    assert {path.name: path.read_text().strip() for path in (HOME / "knowledge").iterdir()} == {
        "old.md": "Second",
        "late.md": "Planted",
    }
    assert Page.objects.get(path="late.md").untrusted


def test_writers_go_on_during_a_backup_and_it_sees_one_moment(file, monkeypatch):
    stop, dump = threading.Event(), tables.dump
    written = []

    def write():
        while not stop.wait(0.002):
            with transaction.atomic():
                Update.objects.create(title="Pair", rank=0).replies.create(from_owner=True, text="Pair")
            written.append(1)

    def dump_after_a_write(model):
        if model._meta.app_label == "inbox":
            seen = len(written)
            eventually(lambda: len(written) > seen + 1)
        return dump(model)

    monkeypatch.setattr(tables, "dump", dump_after_a_write)
    writer = database.in_thread(write)
    eventually(lambda: written)
    try:
        counted = backup.save(file).tables
    finally:
        stop.set()
        writer.result()
    assert 0 < counted["inbox.update"].rows == counted["inbox.reply"].rows < Reply.objects.count()


def repacked(file, change):
    """`change` gets the members and the manifest."""
    with zipfile.ZipFile(file) as zipped:
        members = {name: zipped.read(name) for name in zipped.namelist()}
    manifest = json.loads(members.pop("manifest.json"))
    change(members, manifest)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, content in {"manifest.json": json.dumps(manifest), **members}.items():
            zipped.writestr(name, content)


def holding(name, content=b"x"):
    def change(members, manifest):
        members[name] = content
        manifest["members"][name] = {"size": len(content), "sha256": hashlib.sha256(content).hexdigest()}

    return change


SPOILED = [
    ("newer version", lambda members, manifest: manifest.update(format=2)),
    ("newer version", lambda members, manifest: manifest["migrations"].append(["crm", "9999_later"])),
    ("not a Context backup", lambda members, manifest: manifest.update(product="other")),
    ("checksum", lambda members, manifest: members.update({"tables/crm.note.jsonl": b"[]\n"})),
    ("missing", lambda members, manifest: members.pop("tables/crm.note.jsonl")),
    ("its count", lambda members, manifest: manifest["tables"]["crm.note"].update(rows=9)),
    ("does not fit", lambda members, manifest: manifest["tables"]["crm.note"]["columns"].append("x")),
    ("secret key", holding("secret_key")),
    ("unsafe", holding("files/knowledge/../escaped")),
    ("unsafe", holding("files/knowledge/%2E%2E/escaped")),
    ("unsafe", holding("files/knowledge//escaped")),
    ("unsafe", holding("files/elsewhere/escaped")),
    ("unsafe", holding("../escaped")),
    ("would unpack", holding("files/knowledge/zeros", bytes(40_000_000))),
]


def test_a_bad_archive_is_refused_in_one_line_before_anything_changes(file, save, write_page):
    save("note", title="Kept")
    write_page("kept.md", "Kept")
    backup.save(file)
    good = file.read_bytes()
    wipe()
    flipped = good.replace(b"files/knowledge/kept.md", b"files/knowledge/kepT.md", 1)
    whole = [("not a Context", b""), ("not a Context", b"hello"), ("cut short", good[:-40]), ("corrupt", flipped)]
    for reason, spoil in [*whole, *SPOILED]:
        file.write_bytes(spoil if isinstance(spoil, bytes) else good)
        if callable(spoil):
            repacked(file, spoil)
        with pytest.raises(Invalid, match=reason) as refusal:
            restore.restore(file)
        assert "\n" not in str(refusal.value)
        assert not (Note.objects.exists() or (HOME / "knowledge").exists() or (HOME / "escaped").exists())
    with pytest.raises(Unavailable, match="No such file"):
        restore.restore(file.with_name("absent"))


def test_a_failure_half_way_leaves_nothing_behind(file, monkeypatch, save, write_page):
    save("note", title="Kept", contacts=[save("contact", name="Ana Ruiz").pk])
    write_page("deep/kept.md", "Kept")
    with monkeypatch.context() as patch:
        patch.setattr(settings, "SECRET_KEY", "another key")
        backup.save(file)
    wipe()
    key = settings.SECRET_KEY

    def lose_the_contact(members, manifest):
        holding("tables/crm.contact.jsonl", b"")(members, manifest)
        manifest["tables"]["crm.contact"]["rows"] = 0

    repacked(file, lose_the_contact)
    with pytest.raises(Invalid, match="links between its rows"):
        restore.restore(file)
    assert not (Account.objects.exists() or (HOME / "knowledge").exists() or list(HOME.glob(".context-*")))
    assert (HOME / "secret_key").read_text() == settings.SECRET_KEY == key


def test_it_restores_only_into_an_idle_and_empty_place(file, tmp_path, env, save, write_page):
    env(KNOWLEDGE_PATH=tmp_path / "vault")
    save("note", title="Kept")
    write_page("kept.md", "Kept")
    backup.save(file)
    with pytest.raises(Conflict, match="already holds data"):
        restore.restore(file)
    wipe()
    claim = running.claim(HOME)
    with pytest.raises(Conflict, match="in use"):
        restore.restore(file)
    os.close(claim)
    (tmp_path / "vault/other.md").write_text("Somebody's")
    with pytest.raises(Conflict, match="already holds files"):
        restore.restore(file)
    (tmp_path / "vault/other.md").unlink()
    restore.restore(file)  # The folder still has the backup's own page.
    assert Note.objects.get().title == "Kept"


def test_a_key_from_the_environment_stays_out_and_is_needed(file, env, monkeypatch, owner):
    env(CONTEXT_SECRET_KEY=settings.SECRET_KEY)
    assert archive.KEY not in backup.save(file).members
    wipe()
    monkeypatch.setattr(settings, "SECRET_KEY", "another key")
    with pytest.raises(Conflict, match="Set CONTEXT_SECRET_KEY"):
        restore.restore(file)
    call_command("restore", file, "--other-key")
    assert Account.objects.get().is_owner


def test_a_backup_replaces_only_a_backup_and_only_when_whole(file, monkeypatch):
    file.write_text("My thesis")
    with pytest.raises(Conflict, match="not a backup"):
        backup.save(file)
    with pytest.raises(Invalid, match="is a folder"):
        backup.save(file.parent)
    file.unlink()
    backup.save(file)
    backup.save(file)
    whole = file.read_bytes()

    def full(model):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(tables, "dump", full)
    with pytest.raises(Unavailable, match="No space"):
        backup.save(file)
    assert list(file.parent.iterdir()) == [file] and file.read_bytes() == whole


def test_an_older_archive_loads_with_its_own_columns_and_is_migrated_forward(file):
    """Before its second migration, Django's content types had a `name` column, which today's model lacks."""
    manifest = backup.save(file)
    older = [key for key in manifest.migrations if key[0] in ("contextsite", "contenttypes") and key[1] < "0002"]
    types = b'[41,"Old name","crm","note"]\n'

    def age(members, manifest):
        manifest["migrations"] = older
        for label in set(manifest["tables"]) - {"contenttypes.contenttype", "contextsite.storedoption"}:
            del manifest["tables"][label], members[name := archive.table_member(label)], manifest["members"][name]
        holding("tables/contenttypes.contenttype.jsonl", types)(members, manifest)
        manifest["tables"]["contenttypes.contenttype"] = {
            "columns": ["id", "name", "app_label", "model"],
            "rows": 1,
            "last_id": 41,
        }

    repacked(file, age)
    wipe()
    restore.restore(file)
    assert apps.get_model("contenttypes.contenttype").objects.get(model="note").pk == 41
    executor = MigrationExecutor(connection)
    assert executor.migration_plan(executor.loader.graph.leaf_nodes()) == []
    assert automatic.stored() == []


def test_every_migration_of_sqlite_starts_with_a_backup_that_restores(tmp_path):
    with Instance(tmp_path / "old", DATABASE_URL="") as old, Instance(tmp_path / "new") as new:
        token = old.run("token", "--owner").stdout.strip()
        assert not (old.home / "backups").exists()
        old.run("migrate", "crm", "zero")
        old.run("login_link")
        _, before_upgrade = sorted((old.home / "backups").iterdir())
        with archive.checked(before_upgrade) as taken:
            assert "crm.note" not in taken.manifest.tables
        new.run("restore", before_upgrade)
        new.start()
        assert "in use" in new.run("restore", before_upgrade, check=False).stderr
        with httpx.Client(base_url=f"{new.url}/api/v1/", headers={"Authorization": f"Bearer {token}"}) as api:
            assert api.post("notes/", json={"title": "Works again"}).status_code == 201
            assert api.get("search/?q=works").json()["results"][0]["name"] == "Works again"
        assert (new.home / "secret_key").read_text() == (old.home / "secret_key").read_text()
        assert not (new.home / "backups").exists()


@pytest.mark.postgres
def test_moving_from_postgresql_to_sqlite_and_back(file, tmp_path, owner, owner_api, save):
    options.GOOGLE_CLIENT_SECRET.set("hunter2")
    save("note", title="Zeppelins 😀", contacts=[save("contact", name="Zoë Ruiz").pk], by=marked_run(owner))
    gone = save("contact", name="Tomas Berg")
    use(owner, "update_crm", changes=[{"op": "delete", "kind": "contact", "id": gone.pk}])
    before = everything()
    backup.save(file)
    with Instance(tmp_path / "laptop", DATABASE_URL="") as laptop:
        laptop.run("restore", file)
        laptop.run("backup", file)
    wipe()
    restore.restore(file)
    assert everything() == before
    assert options.GOOGLE_CLIENT_SECRET.get() == "hunter2"
    assert owner_api.get("search/", q="zeppelins").json()["results"][0]["name"] == "Zeppelins 😀"
    assert save("contact", name="Newer Person").pk > gone.pk


def test_a_chosen_knowledge_folder_that_is_missing_is_named(file, env, tmp_path):
    assert backup.save(file).unreadable == []
    env(KNOWLEDGE_PATH=str(tmp_path / "unplugged"))
    assert backup.save(file).unreadable == [str(tmp_path / "unplugged")]


@pytest.mark.postgres
def test_it_keeps_the_key_that_a_sqlite_database_left_in_the_folder_needs(file, tmp_path, owner):
    backup.save(file)
    with Instance(tmp_path / "server") as server:
        (server.home / "context.sqlite3").touch()
        assert "would replace" in server.run("restore", file, check=False).stderr
        (server.home / "context.sqlite3").unlink()
        server.run("restore", file)
