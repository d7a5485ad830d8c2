"""The Celery worker: it runs jobs when nudged, and the sweeps at each tick."""

import os

from contextsite.process import child

THREADS = 8


def main() -> None:
    os.environ["CELERY_SKIP_CHECKS"] = "1"
    child.begin()
    from django.db import connections

    from contextsite.celery import app
    from contextsite.jobs import runner, sweeps

    @app.task(name="run_job")
    def run_job(job_id: int) -> None:
        try:
            runner.run(job_id)
        finally:
            connections.close_all()

    @app.task(name="tick")
    def tick() -> None:
        sweeps.tick()

    sweeps.start()
    worker = app.Worker(
        pool="threads",
        concurrency=THREADS,
        quiet=True,
        loglevel="ERROR",
        redirect_stdouts=False,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    worker.start()


if __name__ == "__main__":
    # Celery warns about root because of pickle, which we do not accept.
    os.environ.setdefault("C_FORCE_ROOT", "1")
    import warnings

    warnings.filterwarnings("ignore", message=".*superuser privileges.*")
    main()
