from contextsite.agent.mcp.oauth import registration
from contextsite.jobs.sweeps import sweep


@sweep(every=3600, slow=True)
def prune_oauth() -> None:
    registration.prune()
