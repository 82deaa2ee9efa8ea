import json

import pytest

from annotations.studies.models import Import
from annotations.studies.services import uploads
from tests.factories import add_pictures, client_for, make_study, run_jobs
from tests.imports.support import S, answers, known, send

pytestmark = pytest.mark.django_db

TABLES = {
    "labels": "image,rater,PN\na,D1,1\n",
    "reference": "image,BCC\na,1\n",
    "metadata": "image,age\na,40\n",
    "predictions": "image,BCC\na,0.8\n",
}


@pytest.fixture
def study():
    study = make_study()
    add_pictures(study, ["a"])
    return study


@pytest.fixture(params=["at once", "by a job"])
def reply(request, monkeypatch):
    """Sends a table, and gives the reply or the job's result."""
    if request.param == "at once":
        return lambda *args, **fields: send(*args, **fields).json()
    monkeypatch.setattr(uploads, "LARGEST_TABLE_IN_REQUEST", 5)

    def result(*args, **fields):
        started = send(*args, **fields)
        assert started.status_code == 202
        run_jobs()
        return client_for("manager").get(started.json()["url"]).json()["result"]

    return result


@pytest.mark.parametrize("purpose", TABLES)
def test_a_dry_run_stores_nothing_and_gives_the_reply_of_the_import(study, reply, purpose):
    planned = reply(purpose, TABLES[purpose], dry_run=True)
    assert (planned.pop("plan")["conflicts"], planned["import_id"], Import.objects.count()) == ([], None, 0)
    assert (answers(study), known(study, "reference"), known(study, "metadata")) == ({}, {}, {})
    assert not study.prediction_sets.exists()

    stored = reply(purpose, TABLES[purpose], mapping=json.dumps(planned["mapping"]))
    assert {name for name in stored if stored[name] != planned[name]} <= {"import_id", "id", "created_at"}
    record = client_for("manager").get(f"{S}imports/{stored['import_id']}/").json()
    assert (record["purpose"], record["mapping"]) == (purpose, stored["mapping"])


@pytest.mark.parametrize(
    ("mapping", "cause"), [("{", "JSON"), ("[]", "object"), ('{"colums": {}}', "colums"), ('{"layout": "x"}', "layout")]
)
def test_a_faulty_mapping_is_refused_with_its_fault(study, mapping, cause):
    refusal = send("labels", TABLES["labels"], mapping=mapping)
    assert (refusal.status_code, cause in refusal.text, Import.objects.count()) == (400, True, 0)
