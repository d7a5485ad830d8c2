"""How fast the main pages answer with 20,000 contacts and 10,000 open updates.

python -m benchmarks.pages
"""

import sys
import tempfile
import time
from pathlib import Path

import httpx

from benchmarks.measure import p95, print_table, verdict
from tests.instance import ROOT, Instance

CONTACTS, UPDATES, REQUESTS, TARGET_MS = 20_000, 10_000, 60, 100
PAGES = {
    "Today": "/",
    "Queue": "/queue/",
    "Queue, last page": "/queue/?page=200",
    "Queue, filtered": "/queue/?q=invoice",
    "Chat": "/chat/",
    "Approvals": "/approvals/",
    "Contacts": "/crm/contacts/",
    "Contacts, last page": "/crm/contacts/?page=400",
    "Contacts, searched": "/crm/contacts/?q=Okafor",
    "One contact": "/crm/contacts/7/",
    "Companies": "/crm/companies/",
    "Notes": "/crm/notes/",
    "Search": "/search/?q=invoice",
    "Activity": "/activity/",
    "Usage and health": "/usage/",
    "Guest page": "/leave/",
}
FIRST = ["Ana", "Ben", "Chidi", "Dana", "Elif", "Farid", "Greta", "Hiro", "Ines", "Jonas"]
LAST = ["Okafor", "Ruiz", "Tanaka", "Lindqvist", "Haddad", "Raman", "Feld", "Park", "Bello", "Marchetti", "Quinn"]


def leave_updates() -> None:
    """Runs inside `contextsite shell`."""
    from contextsite.identity import accounts
    from inbox.models import Update
    from sources.search import index

    senders = [accounts.guest_by_email(f"guest{n}@team.example") for n in range(50)]
    topics = ["invoice", "release", "contract", "design review", "hiring"]
    rows = Update.objects.bulk_create(
        Update(
            title=f"The {topics[n % 5]} for week {n} is ready",
            body="Everything is in the shared folder, and nothing more is needed from you for now. " * 3,
            sender=senders[n % 50],
            work_status="done" if n % 20 else "blocked",
            rank=4 if n % 20 else 0,
            untrusted=True,
        )
        for n in range(UPDATES)
    )
    index.refresh("update", [row.pk for row in rows])


def milliseconds(browser: httpx.Client, path: str) -> list[float]:
    times = []
    for _ in range(REQUESTS + 2):
        started = time.perf_counter()
        browser.get(path).raise_for_status()
        times.append((time.perf_counter() - started) * 1000)
    return times[2:]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, Instance(Path(folder, "home"), PYTHONPATH=ROOT) as instance:
        sheet = Path(folder, "people.csv")
        people = (
            f"{FIRST[n % 10]} {LAST[n % 11]} {n},p{n}@firm{n % 900}.example,Firm {n % 900}" for n in range(CONTACTS)
        )
        sheet.write_text("\n".join(["Name,Email,Company", *people]))
        instance.run("import_contacts", sheet)
        instance.run("shell", "-c", "from benchmarks.pages import leave_updates; leave_updates()")
        with httpx.Client(base_url=instance.start().url, follow_redirects=True) as browser:
            browser.get(instance.sign_in_link)
            time.sleep(5)  # The worker and beat finish starting.
            results = {name: p95(milliseconds(browser, path)) for name, path in PAGES.items()}
    print_table(["Page", "p95", ""], [(name, f"{ms:.0f} ms", verdict(ms <= TARGET_MS)) for name, ms in results.items()])
    sys.exit(max(results.values()) > TARGET_MS)


if __name__ == "__main__":
    main()
