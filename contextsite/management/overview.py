"""What `contextsite` prints when it is given no command. Django's own list buries ours among forty others."""

from importlib import metadata

from django.conf import settings
from django.core.management import get_commands, load_command_class


def version() -> str:
    try:
        return f"Context {metadata.version('contextsite')}"
    except metadata.PackageNotFoundError:
        return "Context, from a checkout that is not installed"


def commands() -> str:
    ours = {name: app for name, app in get_commands().items() if app in settings.PROJECT_APPS}
    lines = [f"  {name:<18}{load_command_class(app, name).help}" for name, app in sorted(ours.items())]
    more = "`contextsite COMMAND --help` gives its options. `contextsite help --commands` lists Django's as well."
    return "\n".join(["Usage: contextsite COMMAND. Start with `contextsite up`.", "", *lines, "", more])
