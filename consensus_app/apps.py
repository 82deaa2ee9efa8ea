from importlib import import_module

from django.apps import AppConfig
from django.utils import translation

from concordance.report.language import use_translator


class SiteConfig(AppConfig):
    name = "consensus_app"

    def ready(self) -> None:
        import_module("consensus_app.celery")
        use_translator(translation)
