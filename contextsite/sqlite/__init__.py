"""Django's SQLite back end, with this process's writers taking turns."""
