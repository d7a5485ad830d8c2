"""The `contextsite` command: manage.py, with expected failures told in one line."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from contextsite import environment
from contextsite.errors import ContextError


@contextmanager
def plain_failures() -> Iterator[None]:
    try:
        yield
    except ContextError as error:
        sys.exit(f"contextsite: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        from django.db import DatabaseError, OperationalError  # Only now: beat runs without Django.

        # A damaged SQLite file gives the base class. Its other subclasses are our own mistakes.
        if not isinstance(error, OperationalError) and type(error) is not DatabaseError:
            raise
        cause = str(error).partition("\n")[0].rstrip(".")
        sys.exit(f"contextsite: cannot use the database: {cause}. Check DATABASE_URL, or run `contextsite doctor`.")


def collect_less_often() -> None:
    """Python's default spends a tenth of start-up looking for garbage among modules that are there to stay."""
    gc.set_threshold(20_000, 20, 20)


def _run(arguments: list[str]) -> None:
    import django
    from django.core.management import execute_from_command_line

    if arguments in ([], ["help"], ["--help"], ["-h"], ["version"], ["--version"]):
        from contextsite.management import overview

        django.setup()
        print(overview.version() if "version" in "".join(arguments) else overview.commands())
    else:
        execute_from_command_line(["contextsite", *arguments])


def main() -> None:
    collect_less_often()
    os.environ["DJANGO_SETTINGS_MODULE"] = "contextsite.settings"
    with plain_failures():
        environment.load_dotenv()
        if sys.argv[1:2] == ["up"] and "--demo" in sys.argv:
            environment.enter_demo()
        # Django would swallow a bad setting here and report it later as something else.
        import contextsite.settings  # noqa: F401

        _run(sys.argv[1:])
    gc.freeze()  # Or Python would search it all for garbage once more on the way out.
