from django.urls import reverse

from annotations.studies.models import Study
from concordance.report.links import Links


def links_of(study: Study) -> Links:
    return Links(reverse("gallery", args=[study.slug]), reverse("results", args=[study.slug]), study.protocol.keys)
