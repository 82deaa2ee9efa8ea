import json

import pytest

from annotations.consensus.formats import FORMATS
from concordance.errors import InputError
from concordance.tables import read_label_set, read_labels
from tests import factories
from tests.commands import printed_by
from tests.releases.scenes import PROTOCOL, eventful_study


def exported(route):
    return factories.body(factories.client_for("manager").get(f"/api/v1/studies/eventful/{route}"))


@pytest.mark.django_db
def test_every_export_reads_back_through_analyze_and_the_import(tmp_path):
    study = eventful_study(size=8)
    corrected = study.members.get(name="zoe.senior").assignments.get(image__name="img1", occasion=0)
    factories.readings.submit_reading(assignment=corrected, answers={"UL": None, "PN": 1, "grade": "low", "dx": "bcc"})
    copy, printed, added = factories.make_study("copy", protocol=PROTOCOL), set(), []
    for extension in FORMATS:
        for scope in ("current", "counted", "history"):
            (path := tmp_path / f"{scope}.{extension}").write_bytes(exported(f"readings.{extension}?scope={scope}"))
            printed.add(printed_by("analyze", path, "--json"))
            report = factories.import_labels(copy, path.read_bytes())
            added.append(report.added + report.corrected)
    assert [list(json.loads(text)["questions"]) for text in printed] == [list(PROTOCOL.keys)]
    assert added == [56, *[0] * 8]

    truths = [read_label_set(exported(f"consensus.{extension}"), protocol=PROTOCOL).label_set for extension in FORMATS]
    assert len({(truth.images, truth.answers.tobytes(), truth.probability.tobytes()) for truth in truths}) == 1


@pytest.mark.parametrize("text", [b'{"study": "bcc", "readings": [{"ima', b'{"study": 1, "readings": 2}'])
def test_a_damaged_json_export_is_refused(text):
    with pytest.raises(InputError, match="not a whole export"):
        read_labels(text)
