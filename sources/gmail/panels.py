from contextsite.agent.run import Run
from sources.crm import timeline
from sources.gmail import mailbox
from sources.google import connection
from sources.google.scopes import Ability

MOST_ADDRESSES, MOST_MESSAGES = 15, 10


def _mail(run: Run, subject: timeline.Subject, limit: int) -> list[timeline.Entry]:
    addresses = sorted(set(subject.emails) - connection.own_addresses())
    terms = [f'{role}:"{each}"' for each in addresses[:MOST_ADDRESSES] if '"' not in each for role in ("from", "to")]
    if not terms:
        return []
    found = mailbox.search("{" + " ".join(terms) + "} -in:drafts", min(limit, MOST_MESSAGES), "metadata")
    gmail = mailbox.address()
    return [
        timeline.Entry("Mail", each.title, each.at, f"{gmail}#all/{each.thread_id}", each.snippet)
        for each in found.items
    ]


timeline.feeds.add(timeline.Feed("Gmail", _mail, slow=True, is_enabled=lambda: connection.allows(Ability.READ_MAIL)))
