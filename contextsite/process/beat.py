"""Celery beat. It only sends the tick, so it runs without Django."""

from contextsite.process import child


def main() -> None:
    child.begin(with_django=False)
    from contextsite.celery import app

    app.Beat(quiet=True, loglevel="ERROR", redirect_stdouts=False).run()


if __name__ == "__main__":
    main()
