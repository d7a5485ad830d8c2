from contextsite.jobs.sweeps import sweep
from sources.crm.importing import staging


@sweep(every=600, slow=True)
def prune_uploads() -> None:
    staging.prune()
