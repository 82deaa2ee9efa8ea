import pytest
from fhir.resources.R4B.bundle import Bundle

from annotations.referrals.services import biopsies, opinions, referring, replies
from tests.factories import client_for
from tests.referrals.support import refer, referrer, reviewer, sign

pytestmark = pytest.mark.django_db


def resources(referral, name="referrer"):
    response = client_for(name).get(
        f"/api/v1/referrals/{referral.pk}/fhir/", headers={"Accept": "application/fhir+json"}
    )
    assert response["Content-Type"] == "application/fhir+json"
    bundle = Bundle.model_validate_json(response.content)
    addresses = {entry.fullUrl for entry in bundle.entry}
    patient, request, *reports = (entry.resource for entry in bundle.entry)
    links = [request.subject, *(link for report in reports for link in (report.subject, *report.basedOn))]
    assert {link.reference for link in links} <= addresses
    assert [blank for blank in ('""', "[]", "{}", "null") if blank in response.text] == []
    return patient, request, *reports


def test_a_case_from_referral_to_biopsy():
    referral = refer(age=0, sex="female", priority="soon", bleeding=False, history="")
    patient, request, reply = resources(referral)
    assert (patient.identifier[0].value, patient.gender) == ("P-1", "female")
    assert (request.get_resource_type(), request.status, request.priority) == ("ServiceRequest", "active", "urgent")
    assert (request.note[0].text, reply.status, reply.conclusion) == ("age: 0; bleeding: no", "registered", None)

    referring.add_information(referral=referral, actor=referrer(), text="It <itches>.")
    sign(referral, diagnosis="nevus", advice="Leave it.")
    _, request, first = resources(referral)
    assert (request.status, first.get_resource_type(), first.status) == ("completed", "DiagnosticReport", "final")

    opinions.add_addendum(referral=referral, actor=reviewer(), text="Excise.", diagnosis="melanoma", outcome="biopsy")
    biopsies.record_biopsy(referral=referral, actor=referrer(), result="lentigo maligna")
    _, request, reply, biopsy = resources(referral)
    assert (request.priority, reply.status, reply.id) == ("asap", "corrected", first.id)
    assert [report.conclusionCode[0].coding[0].code for report in (reply, biopsy)] == ["C43.9", "D03.9"]
    assert ("Advice: Excise." in reply.conclusion, "Leave it." in reply.conclusion) == (True, False)


def test_uncoded_words_have_no_code_and_a_cancelled_case_says_so():
    sign(referral := refer(), diagnosis="Grover's disease")
    (concept,) = resources(referral)[2].conclusionCode
    assert (concept.text, concept.coding) == ("Grover's disease", None)
    replies.close(referral=(mistake := refer()), actor=referrer(), reason="Sent twice")
    assert [resource.status for resource in resources(mistake)[1:]] == ["revoked", "cancelled"]


def test_a_blind_colleagues_bundle_has_no_finding():
    sign(referral := refer(), ask=["second"], diagnosis="melanoma", outcome="biopsy")
    biopsies.record_biopsy(referral=referral, actor=referrer(), result="melanoma")
    (reply,) = resources(referral, "second")[2:]
    assert (reply.conclusion, reply.conclusionCode) == (None, None)


def test_a_reply_says_if_the_patient_was_corrected_after_it():
    sign(referral := refer(), diagnosis="nevus")
    referring.correct_details(referral=referral, actor=referrer(), patient="P-2")
    assert resources(referral)[2].conclusion.startswith("Details corrected after this reply was signed: Patient")
