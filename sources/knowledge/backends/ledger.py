"""Two-way sync, as far as it is the same for every back end: who changed what, and keeping both sides."""

from collections.abc import Callable
from dataclasses import dataclass

from django.utils import timezone

from contextsite.changes.log import Log, Origin
from contextsite.errors import Invalid, Unavailable
from contextsite.identity import accounts
from sources.knowledge import batches, encoding, paths, scan, store
from sources.knowledge.folder import Folder
from sources.knowledge.models import KIND, Copy, Page, Remote, pages


@dataclass(frozen=True)
class Theirs:
    """A page that has changed over there. `content` is None if it was deleted."""

    path: str
    content: str | None = None
    version: str = ""
    remote_id: str = ""


def _half(name: str) -> str:
    return encoding.version_of(name)[:8]


def follow_moved_folder() -> None:
    """A restored folder is the same one at another path. Starting afresh would make each newer page a conflict."""
    for remote in Remote.objects.exclude(pairing=""):
        remote.pairing = _half(str(Folder().root)) + remote.pairing[8:]
        remote.save(update_fields=["pairing"])


class Ledger:
    def __init__(self, name: str, place: str) -> None:
        self.remote, self.folder = Remote.objects.get(name=name), Folder()
        self.pairing = _half(str(self.folder.root)) + _half(place)
        scan.scan()
        # A folder that was emptied from outside is more likely unmounted or lost than meant. Fetch it all again.
        lost = not pages().exists() and self.remote.copies.exclude(ours=Copy.DELETED_HERE).count() > 1
        if self.remote.pairing != self.pairing or lost or not self.folder.root.exists():
            self.remote.copies.all().delete()
            Remote.objects.filter(name=name).update(pairing=self.pairing)
        self.copies = {copy.path: copy for copy in self.remote.copies.all()}

    def agree(self, path: str, ours: str, theirs: str, remote_id: str = "") -> None:
        values = {"ours": ours, "theirs": theirs, "remote_id": remote_id, "checked_at": timezone.now()}
        self.copies[path], _ = Copy.objects.update_or_create(backend=self.remote, path=path, defaults=values)

    def forget(self, path: str) -> None:
        self.remote.copies.filter(path=path).delete()
        self.copies.pop(path, None)

    def unsent(self) -> list[str]:
        """Pages added, changed or deleted here since the two sides agreed."""
        here = dict(pages().values_list("path", "version"))
        changed = [path for path, version in here.items() if version != self._agreed(path)]
        # A file that is there but cannot be read has not been deleted.
        deleted = [path for path in self.copies.keys() - here.keys() if not (self.folder.root / path).exists()]
        return sorted(changed + deleted)

    def _agreed(self, path: str) -> str | None:
        return self.copies[path].ours if path in self.copies else None

    def take(self, changes: list[Theirs], *, untrusted: bool, same: Callable[[str, str], bool] = str.__eq__) -> None:
        """Apply their changes as one filing, which has an undo."""
        if not changes:
            return
        origin = Origin(cause=f"Sync with {self.remote.name.capitalize()}", untrusted=untrusted)
        shared = batches.SharedFiling(accounts.scheduled_caller(may_file=True), origin)
        for batch in batches.of(changes, lambda change: change.content):
            with shared.writing() as log:
                usable = [change for change in batch if self._can_hold(change.path)]
                scan.refresh([change.path for change in usable])
                for change in usable:
                    self._take(log, change, same)
        if Page.objects.filter(pending=True).exists() and (problem := store.flush()):
            raise Unavailable(problem)

    def _can_hold(self, path: str) -> bool:
        try:
            self.folder.read(path)
        except (Invalid, OSError):
            return False
        return True

    def _take(self, log: Log, theirs: Theirs, same: Callable[[str, str], bool]) -> None:
        path, page = theirs.path, pages().filter(path=theirs.path).first()
        edited_here = page is not None and page.version != self._agreed(path)
        # What came from Git needs no commit. What came from elsewhere does.
        note = "" if self.remote.name == "git" else f"Take {path} from {self.remote.name.capitalize()}"
        if theirs.content is None:
            if page and not edited_here:
                log.watch(KIND, [path])
                store.drop([path], note and "Delete")
            self.forget(path)
        elif page and (page.content == theirs.content or (edited_here and same(page.content, theirs.content))):
            self.agree(path, page.version, theirs.version, theirs.remote_id)
        elif page and edited_here:
            beside = paths.beside(path, f"conflict from {self.remote.name.capitalize()}", store.is_taken)
            log.watch(KIND, [beside])
            store.put(beside, theirs.content, f"Keep both sides of {path}", untrusted=page.untrusted)
            self.agree(path, "", theirs.version, theirs.remote_id)
        else:
            log.watch(KIND, [path])
            marked = page.untrusted if page else scan.resembles_marked(theirs.content)
            taken = store.put(path, theirs.content, note, untrusted=marked)
            self.agree(path, taken.version, theirs.version, theirs.remote_id)
