"""For the tests of backup and restore."""

import hashlib
import json
import shutil
import zipfile

from django.apps import apps
from django.conf import settings

from contextsite.ownership import contents
from tests.support import empty_database

HOME = settings.CONTEXT_HOME


def kept_models():
    found = apps.get_models(include_auto_created=True)
    return [model for model in found if model._meta.label_lower not in contents.caches and not model._meta.proxy]


def everything():
    return {model._meta.label: list(model._base_manager.order_by("pk").values()) for model in kept_models()}


def wipe():
    empty_database()
    for name in ("knowledge", "skills"):
        shutil.rmtree(HOME / name, ignore_errors=True)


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
