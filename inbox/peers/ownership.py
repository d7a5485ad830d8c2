"""Messages to other Contexts, in an export and in an erasure."""

from contextsite.ownership import export, plan, tables
from contextsite.ownership.export import Export, fields_of
from contextsite.ownership.plan import Plan
from inbox.peers.models import Message, Peer


@export.exporters.add
def _export(done: Export) -> None:
    sent = Message.objects.order_by("id").select_related("peer").prefetch_related("answers")
    done.json(
        "peer_messages",
        (
            {
                **fields_of(one.peer, "contact_id", "address"),
                **fields_of(one, "title", "body", "work_status", "status", "created_at"),
                "answers": [fields_of(answer, "text", "acknowledges", "created_at") for answer in one.answers.all()],
            }
            for one in sent.iterator(tables.BATCH)
        ),
    )


def _plan(erasure: Plan) -> None:
    erasure.delete(Peer.objects.filter(contact__in=erasure.person.records["contact"]))


plan.planners.add(_plan)
