from functools import partial
from importlib import import_module

from django.apps import AppConfig
from django.utils import translation

from annotations.languages import ENGLISH
from concordance.report.language import use_translator


class SiteConfig(AppConfig):
    name = "consensus_app"

    def ready(self) -> None:
        import_module("consensus_app.celery")
        use_translator(translation, english=partial(translation.override, ENGLISH))
