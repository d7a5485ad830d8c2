import pytest

from sources.search import index
from sources.search.searchables import Entry, Searchable, searchables


class Shelf(dict):
    """Records of one kind, as an app would register them."""

    def __init__(self, kind, namespace):
        self.kind = kind
        self.searchable = Searchable(kind, namespace, lambda ids: {i: self[i] for i in ids if i in self}, self.keys)

    def put(self, key, title, body="", **rest):
        self[key] = Entry(title, body, f"/{self.kind}/{key}/", **rest)
        index.refresh(self.kind, [key])

    def remove(self, key):
        del self[key]
        index.refresh(self.kind, [key])


def _shelf(monkeypatch, kind, namespace):
    shelf = Shelf(kind, namespace)
    monkeypatch.setitem(searchables, kind, shelf.searchable)
    return shelf


@pytest.fixture
def cards(monkeypatch):
    return _shelf(monkeypatch, "card", "crm")


@pytest.fixture
def sheets(monkeypatch):
    return _shelf(monkeypatch, "sheet", "knowledge")
