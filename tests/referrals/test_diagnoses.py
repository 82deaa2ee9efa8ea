import pytest

from annotations.referrals.diagnoses import meaning, names_bcc
from annotations.referrals.services import opinions
from tests.factories import client_for
from tests.referrals.support import refer, referrer, reviewer, sign


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Melanocytic naevus", " melanocytic  NEVUS."),
        ("BCC", "Basal-cell carcinoma"),
        ("Basal cell carcinoma, nodular", "nodular BCC"),
        ("Меланома", "меланома"),
    ],
)
def test_two_wordings_of_one_diagnosis(one, other):
    assert meaning(one) == meaning(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("nevus", "suspected melanoma"),
        ("melanoma, not nevus", "nevus, not melanoma"),
        ("nevus", "nevus?"),
        ("nodular BCC", "superficial BCC"),
        ("BCC", "not BCC"),
        ("BCC", "BCC -"),
        ("黒色腫", "母斑"),
    ],
)
def test_two_diagnoses(one, other):
    assert meaning(one) != meaning(other)


@pytest.mark.parametrize(
    "text",
    [
        "not BCC",
        "BCC ruled out",
        "non-BCC",
        "r/o BCC",
        "BCC unlikely",
        "BCC vs melanoma",
        "kein BCC",
        "BCC-like",
        "SCC",
        "nodular",
    ],
)
def test_a_mention_of_bcc_is_no_diagnosis_of_it(text):
    assert not names_bcc(text)


def told(referral):
    case = f"/clinic/cases/{referral.pk}/"
    return [
        client_for(referrer()).get(url).text for url in (case, case + "reply/", f"/api/v1/referrals/{referral.pk}/")
    ]


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("bcc", "diagnosis", "addendum", "findings"),
    [
        (1, "", "", True),
        (1, "Basal cell carcinoma, nodular", "", True),
        (1, "", "Superficial BCC", True),
        (0, "Suspected melanoma", "", False),
        (1, "Suspected melanoma", "", False),
        (1, "BCC ruled out", "", False),
        (0, "BCC", "", False),
        (0, "", "", False),
        (None, "", "", False),
        (1, "", "Melanoma", False),
        (0, "Nevus", "BCC", False),
    ],
)
def test_findings_of_bcc_are_written_only_into_a_reply_about_it(bcc, diagnosis, addendum, findings):
    sign(referral := refer(), answers={"UL": 1, "BCC": bcc}, diagnosis=diagnosis)
    if addendum:
        opinions.add_addendum(referral=referral, actor=reviewer(), text="On reflection.", diagnosis=addendum)
    pages = told(referral)
    assert ["In favour of basal cell carcinoma" in page for page in pages] == [findings] * 3
    assert ("Maple leaf" in pages[1]) == findings
    assert not (addendum and "judged it not" in pages[1])
