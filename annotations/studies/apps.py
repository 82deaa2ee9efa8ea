from importlib import import_module

from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class StudiesConfig(AppConfig):
    name = "annotations.studies"

    def ready(self) -> None:
        import_module("annotations.studies.erasure.rules")
        import_module("annotations.studies.imports.erasure")
        autodiscover_modules("erasure")  # each higher app declares its rules there
        autodiscover_modules("removal")
