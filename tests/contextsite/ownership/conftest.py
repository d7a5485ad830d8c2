import pytest

from sources.crm.models import KINDS
from tests.support import use


@pytest.fixture
def save(owner):
    """save("contact", name="Ana Ruiz") files it and gives the newest row of that kind."""

    def file(kind, by=owner, **fields):
        use(by, "update_crm", changes=[{"op": f"save_{kind}", **fields}])
        return KINDS[kind].objects.get(pk=fields["id"]) if "id" in fields else KINDS[kind].objects.latest("pk")

    return file


@pytest.fixture
def write_page(owner):
    return lambda path, content, by=owner: use(
        by, "update_knowledge", changes=[{"op": "write_page", "path": path, "content": content}]
    )


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup.zip"
