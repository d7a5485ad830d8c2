from importlib import import_module

from django.apps import AppConfig, apps
from django.conf import settings
from django.utils.module_loading import module_has_submodule

# An app joins the rest by having a module with one of these names, as it joins the admin with admin.py.
DISCOVERED = ("options", "tracking", "tasks", "tools", "rules", "panels", "ownership")


class ContextsiteConfig(AppConfig):
    name = "contextsite"

    def ready(self) -> None:
        for module in DISCOVERED:
            for app in apps.get_app_configs():
                if app.name in settings.PROJECT_APPS and module_has_submodule(app.module, module):
                    import_module(f"{app.name}.{module}")
