"""Statements that wait for the next one still run, in order, and only if their transaction goes on."""

from contextlib import suppress

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from annotations.database import increment
from annotations.round_trips import saving_round_trips
from annotations.studies.models import Study
from tests.factories import make_study

pytestmark = pytest.mark.django_db


def revision():
    return Study.objects.values_list("revision", flat=True).get()


def test_every_kind_of_later_statement_sees_them():
    study, start = make_study(), revision()
    with saving_round_trips():
        increment(Study, study.pk, "revision")
        increment(Study, study.pk, "revision")
        assert revision() == start + 2
        increment(Study, study.pk, "revision")
        assert [each.revision for each in Study.objects.iterator()] == [start + 3]
        increment(Study, study.pk, "revision")
        with connection.cursor() as cursor:
            cursor.execute("SELECT revision, '100%' FROM studies_study")
            assert cursor.fetchone() == (start + 4, "100%")
        increment(Study, study.pk, "revision")
        increment(Study, study.pk, "revision")
    assert revision() == start + 6


def test_they_are_rolled_back_with_their_own_savepoint_and_no_other():
    study, start = make_study(), revision()
    with saving_round_trips():
        increment(Study, study.pk, "revision")
        with suppress(KeyError), transaction.atomic():
            increment(Study, study.pk, "revision")
            raise KeyError
    with suppress(KeyError), transaction.atomic(), saving_round_trips():
        increment(Study, study.pk, "revision")
        raise KeyError
    assert revision() == start + 1


def test_postgresql_gets_one_message():
    study = make_study()
    with CaptureQueriesContext(connection) as sent, saving_round_trips():
        increment(Study, study.pk, "revision")
        revision()
    assert len(sent) == (1 if connection.vendor == "postgresql" else 2)
