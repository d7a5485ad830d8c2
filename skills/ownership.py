from contextsite.ownership import plan
from contextsite.ownership.plan import Plan
from skills.models import LatestResult


def _plan(erasure: Plan) -> None:
    """A result quotes the records of whoever it names, and the playbook can be run again."""
    erasure.delete(erasure.mentioning(LatestResult.objects.all(), "title", "text"))


plan.planners.add(_plan)
