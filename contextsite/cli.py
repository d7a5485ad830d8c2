"""The `contextsite` command: manage.py, with expected failures told in one line."""

import os
import sys

from contextsite import environment
from contextsite.errors import ContextError


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "contextsite.settings"
    from django.core.management import execute_from_command_line
    from django.db import OperationalError

    try:
        environment.load_dotenv()
        if sys.argv[1:2] == ["up"] and "--demo" in sys.argv:
            environment.enter_demo()
        # Django would swallow a bad setting here and report it later as something else.
        import contextsite.settings  # noqa: F401

        execute_from_command_line(["contextsite", *sys.argv[1:]])
    except ContextError as error:
        sys.exit(f"contextsite: {error}")
    except OperationalError as error:
        cause = str(error).partition("\n")[0]
        sys.exit(f"contextsite: cannot use the database (check DATABASE_URL and CONTEXT_HOME): {cause}")
    except KeyboardInterrupt:
        sys.exit(130)
