from contextsite.jobs.sweeps import sweep
from sources.knowledge import backends, scan


@sweep(every=20, slow=True)
def scan_knowledge() -> None:
    scan.scan()


@sweep(every=120)
def sync_knowledge() -> None:
    backends.request_sync()


@sweep(every=24 * 3600)
def forget_old_knowledge_marks() -> None:
    scan.forget_old_marks()
