"""A clinic's cases as version 0.1.0 stored them, taken through the migrations."""

from datetime import timedelta

import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from annotations.referrals.models import Referral
from annotations.referrals.services import replies, upgrading
from tests.factories import ALL_ABSENT, client_for
from tests.referrals.support import case_json, letter_text, news, referrer, reviewer

pytestmark = [pytest.mark.slow, pytest.mark.both_databases, pytest.mark.django_db(transaction=True)]


class OldClinic:
    def __init__(self, apps):
        self.apps, self.now = apps, timezone.now() - timedelta(days=2)

    def add(self, model, **fields):
        return self.apps.get_model("referrals", model).objects.create(**fields)

    def later(self):
        self.now += timedelta(minutes=1)
        return self.now

    def refer(self):
        due = timezone.now() + timedelta(days=9)
        given = {"patient": "P-1", "patient_key": "p-1", "site": "Left cheek", "history": "Growing."}
        return self.add("Referral", referrer_id=referrer().pk, rank=2, due_at=due, created_at=self.later(), **given)

    def sign(self, case, name, answers, **given):
        by = {"author_id": reviewer(name).pk, "signature": name, "signed_at": self.later()}
        return self.add("Opinion", referral=case, answers=ALL_ABSENT | answers, **by, **given)

    def send(self, case, opinion):
        case.state, case.reply, case.outcome, case.answered_at = "answered", opinion, opinion.outcome, self.later()
        case.reviewer_id = opinion.author_id
        case.save()


def test_letters_keep_their_words_and_open_cases_gain_the_new_rules():
    executor = MigrationExecutor(connection)
    latest = executor.loader.graph.leaf_nodes()
    old = OldClinic(executor.migrate([("referrals", "0002_escalated_from")]).apps)
    try:
        melanoma, corrected, waiting = old.refer(), old.refer(), old.refer()
        said = {"diagnosis": "Suspected melanoma", "outcome": "biopsy", "advice": "Excise."}
        old.send(melanoma, old.sign(melanoma, "first", {"UL": 1}, **said))
        old.sign(melanoma, "second", {}, diagnosis="Nevus", outcome="monitor", advice="Photograph it.")

        old.send(overruled := old.refer(), old.sign(overruled, "first", {}, diagnosis="Nevus", outcome="clinic"))
        old.sign(overruled, "second", {}, diagnosis="Melanoma", outcome="clinic")

        benign = old.sign(corrected, "first", {}, diagnosis="mole", outcome="reassure", advice="Leave it.")
        old.send(corrected, benign)
        old.add("Biopsy", referral=corrected, result="bcc", author_id=referrer().pk, recorded_at=old.later())
        old.add("Addendum", opinion=benign, text="I erred.", diagnosis="BCC", outcome="clinic", signed_at=old.later())
        told = {"step": "informed", "actor_id": referrer().pk, "text": "It bleeds.", "at": old.later()}
        old.add("Event", referral=corrected, **told)

        old.sign(waiting, "first", {}, diagnosis="Nevus", outcome="clinic")
        old.sign(waiting, "second", {"UL": 1}, diagnosis="melanoma", outcome="clinic")
        waiting.state, waiting.reviewer_id, waiting.claimed_until = "in_review", reviewer("first").pk, old.now
        waiting.save()
    finally:
        MigrationExecutor(connection).migrate(latest)
    for _ in range(2):
        upgrading.reassess_open_cases()
    replies.end_lapsed_claims()

    letter = letter_text(melanoma)
    for words in (
        "Suspected melanoma",
        "Advice Excise.",
        "In favour of basal cell carcinoma, dermoscopy shows ulceration. There is no pigment network to suggest a "
        "melanocytic lesion. The reviewer judged it not to be a basal cell carcinoma all the same, on the case as a "
        "whole.",
        "Ulceration: Present. Loss of the surface",
        "Maple leaf: Absent",
        "Advice: Photograph it.",
    ):
        assert words in letter
    case = case_json(melanoma, "first")
    assert (case["opinions"][0]["code"], case["opinions"][0]["protocol"]["diagnosis"]) == ("C43.9", "BCC")
    assert (case["concerns"], "rgent" in letter) == (["biopsy_awaited"], False)
    assert case_json(overruled, "first")["concerns"] == ["disputed"]

    letter = letter_text(corrected)
    assert (
        letter.index("Advice I erred.") < letter.index("Before the addendum (superseded)") < letter.index("Leave it.")
    )
    assert "It bleeds." in letter.partition("Not part of the signed letter")[2]
    assert "Plan Reassure Advice Leave it." in letter_text(corrected, "?version=1")
    figures = client_for("first").get("/api/v1/clinic/figures/").json()["histology"]
    assert (figures["missed"], case_json(corrected, "first")["biopsy"]["code"]) == (1, "C44.91")

    case = case_json(waiting, "second")
    assert (case["priority"], case["reply"], news("referrer")) == ("urgent", None, ["cancer_suspected"])
    assert ("disputed" in case["concerns"], case["opinions"][1]["current"]["findings"]) == (True, "")
    assert Referral.objects.get(pk=waiting.pk).site_words == "Left cheek"
