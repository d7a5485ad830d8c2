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
        from django.db import OperationalError  # Only now: beat runs without Django.

        if not isinstance(error, OperationalError):
            raise
        cause = str(error).partition("\n")[0]
        sys.exit(f"contextsite: cannot use the database (check DATABASE_URL and CONTEXT_HOME): {cause}")


def collect_less_often() -> None:
    """Python's default spends a tenth of start-up looking for garbage among modules that are there to stay."""
    gc.set_threshold(20_000, 20, 20)


def main() -> None:
    collect_less_often()
    os.environ["DJANGO_SETTINGS_MODULE"] = "contextsite.settings"
    from django.core.management import execute_from_command_line

    with plain_failures():
        environment.load_dotenv()
        if sys.argv[1:2] == ["up"] and "--demo" in sys.argv:
            environment.enter_demo()
        # Django would swallow a bad setting here and report it later as something else.
        import contextsite.settings  # noqa: F401

        execute_from_command_line(["contextsite", *sys.argv[1:]])
    gc.freeze()  # Or Python would search it all for garbage once more on the way out.
