"""Give each opinion its letters, and each biopsy its code. A letter that was sent keeps the words that it had."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from django.db import migrations
from django.db.models import Exists, F, OuterRef
from django.utils import timezone

from annotations.referrals.histology import is_missed, read_result
from annotations.referrals.statements import Appendix, Content, Message, Particulars, Statement
from concordance.coding import Coded, code_diagnosis
from concordance.protocol.shipped import bcc
from concordance.to_json import to_json

PROTOCOL: dict[str, Any] = {
    "name": "Basal cell carcinoma",
    "diagnosis": "BCC",
    "questions": [
        {
            "key": "PN",
            "kind": "binary",
            "levels": ["0", "1"],
            "criterion": True,
            "label": "Pigment network",
            "definition": "A grid of brown lines around paler holes.",
            "required": True,
        },
        {
            "key": "UL",
            "kind": "binary",
            "levels": ["0", "1"],
            "criterion": True,
            "label": "Ulceration",
            "definition": "Loss of the surface, often under red or dark crust, without recent trauma.",
            "required": True,
        },
        {
            "key": "BO",
            "kind": "binary",
            "levels": ["0", "1"],
            "criterion": True,
            "label": "Blue-gray ovoid nests",
            "definition": "Well-outlined oval blue-gray areas, larger than globules, apart from any pigmented tumour body.",
            "required": True,
        },
        {
            "key": "MG",
            "kind": "binary",
            "levels": ["0", "1"],
            "criterion": True,
            "label": "Multiple blue-gray globules",
            "definition": "Round, well-outlined blue-gray spots, loosely spread.",
            "required": True,
        },
        {
            "key": "ML",
            "kind": "binary",
            "levels": ["0", "1"],
            "criterion": True,
            "label": "Maple leaf",
            "definition": "Brown to gray-blue bulbous projections, like a leaf, that do not arise from a network.",
            "required": True,
        },
        {
            "key": "SW",
            "kind": "binary",
            "levels": ["0", "1"],
            "criterion": True,
            "label": "Spoke-wheel",
            "definition": "Tan, blue or gray lines that radiate from a darker hub.",
            "required": True,
        },
        {
            "key": "AT",
            "kind": "binary",
            "levels": ["0", "1"],
            "criterion": True,
            "label": "Arborizing telangiectasia",
            "definition": "Bright red vessels in sharp focus that branch like a tree, ever finer.",
            "required": True,
        },
        {
            "key": "BCC",
            "kind": "binary",
            "levels": ["0", "1"],
            "criterion": False,
            "label": "Basal cell carcinoma",
            "definition": "Your diagnosis: is this a basal cell carcinoma?",
            "required": True,
        },
    ],
}
CRITERIA = {question["key"]: question for question in PROTOCOL["questions"] if question["key"] != "BCC"}
ANSWERS = {1: "Present", 0: "Absent", None: "Cannot assess"}
OUTCOMES = {
    "reassure": "Reassure",
    "treat": "Treat in primary care",
    "monitor": "Monitor",
    "clinic": "See in clinic",
    "biopsy": "Biopsy or excise",
}
CONVERSATION = ("information_asked", "photos_asked", "informed")
KINDS = ("dermoscopic", "close-up", "overview", "unspecified")
REMINDED_FOR = timedelta(days=180)  # an older case is listed, but sends no reminders


def listed(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]


def findings_as_sent(opinion: Any) -> str:
    answers = opinion.answers
    seen = [each["label"].lower() for key, each in CRITERIA.items() if key != "PN" and answers[key] == 1]
    unclear = [each["label"].lower() for key, each in CRITERIA.items() if answers[key] is None]
    if len(unclear) == len(CRITERIA):
        said = ["The dermoscopic criteria could not be assessed on these photos."]
    else:
        said = [
            f"In favour of basal cell carcinoma, dermoscopy shows {listed(seen)}."
            if seen
            else "No dermoscopic feature of basal cell carcinoma was seen."
        ]
        if answers["PN"] == 1:
            said.append("There is a pigment network, which points to a melanocytic lesion.")
        elif answers["PN"] == 0 and seen:
            said.append("There is no pigment network to suggest a melanocytic lesion.")
        if unclear:
            said.append(f"The photos did not allow {listed(unclear)} to be assessed.")
    typical, despite = bool(seen) and answers["PN"] != 1, " all the same, on the case as a whole."
    if answers["BCC"] is None:
        said.append("The reviewer could not say whether this is a basal cell carcinoma.")
    elif answers["BCC"] and typical:
        said.append("This supports the diagnosis of basal cell carcinoma.")
    elif answers["BCC"]:
        said.append(f"The reviewer judged it a basal cell carcinoma{despite}")
    else:
        said.append("The reviewer judged it not to be a basal cell carcinoma" + (despite if typical else "."))
        if not opinion.diagnosis:
            said.append("That alone does not exclude another skin cancer.")
    return " ".join(said)


def as_typed(words: str) -> Coded:
    return replace(code_diagnosis(words), words=words)


def statements_of(opinion: Any, was_sent: bool) -> Iterator[tuple[datetime, Statement]]:
    """As signed, and then after each addendum, with the time of each."""
    diagnosis = as_typed(opinion.diagnosis) if opinion.diagnosis else bcc.verdict(opinion.answers["BCC"])
    statement = Statement(
        diagnosis=diagnosis,
        outcome=opinion.outcome,
        confidence=opinion.confidence,
        advice=opinion.advice,
        return_advice="The lesion changes.",
        # One that has yet to go must not take the reasons for BCC to another diagnosis.
        findings=findings_as_sent(opinion) if was_sent or diagnosis.family == "bcc" else "",
        urgent=opinion.urgent,
        warns=not was_sent,
    )
    yield opinion.signed_at, statement
    for addendum in sorted(opinion.addenda.all(), key=lambda each: each.pk):
        diagnosis = as_typed(addendum.diagnosis) if addendum.diagnosis else statement.diagnosis
        outcome = addendum.outcome or statement.outcome
        if diagnosis.identity != statement.diagnosis.identity:
            statement = replace(statement, advice="", findings="", confidence=None)
        advice = statement.advice if outcome == statement.outcome else ""
        statement = replace(
            statement, diagnosis=diagnosis, outcome=outcome, advice=f"{advice}\n\n{addendum.text}".strip()
        )
        yield addendum.signed_at, statement


def in_lines(statement: Statement) -> tuple[str, ...]:
    lines = (statement.diagnosis.words, OUTCOMES[statement.outcome], statement.advice, statement.findings)
    labels = ("Diagnosis", "Outcome", "Advice", "Findings")
    return tuple(f"{label}: {text}" for label, text in zip(labels, lines, strict=True) if text)


def appendices_as_sent(
    opinion: Any, earlier: list[Statement], statement: Statement, others: list[tuple[str, Statement]]
) -> tuple[Appendix, ...]:
    # Advice grows by each addendum that changes nothing else, so only its fullest form is kept.
    replaced = [
        before
        for before, after in zip(earlier, [*earlier[1:], statement], strict=False)
        if before.advice not in after.advice or before.findings != after.findings or before.outcome != after.outcome
    ]
    criteria = tuple(
        f"{each['label']}: {ANSWERS[opinion.answers[key]]}"
        + (f". {each['definition']}" if opinion.answers[key] else "")
        for key, each in CRITERIA.items()
    )
    return (
        *(Appendix("Before the addendum (superseded)", in_lines(before)) for before in replaced),
        Appendix("Dermoscopic criteria", criteria),
        *(Appendix(f"Second opinion of {name}", in_lines(said)) for name, said in others),
    )


def name_of(user: Any) -> str:
    return f"{user.first_name} {user.last_name}".strip() or user.username


def particulars_at(referral: Any, moment: datetime) -> tuple[Particulars, int]:
    """With the id of the latest information then."""
    events = sorted((each for each in referral.events.all() if each.at <= moment), key=lambda each: each.pk)
    told = [each for each in events if each.step in CONVERSATION]
    photos = sorted(referral.photos.all(), key=lambda photo: (KINDS.index(photo.kind), photo.pk))
    return Particulars(
        patient=referral.patient,
        age=referral.age,
        sex=referral.sex,
        site=referral.site,
        referrer=name_of(referral.referrer),
        history=referral.history,
        messages=tuple(Message(e.step, name_of(e.actor), e.at.isoformat(), e.detail, e.text) for e in told),
        photo=photos[0].pk if photos else None,
    ), max((each.pk for each in told if each.step == "informed"), default=0)


def letters_of(referral: Any, Letter: Any) -> Iterator[tuple[Any, Statement]]:
    """Each unsaved letter, with its statement."""
    versions = {each: list(statements_of(each, each.pk == referral.reply_id)) for each in referral.opinions.all()}
    for opinion, signed in versions.items():
        was_sent = opinion.pk == referral.reply_id
        unsent = max(sum(time <= referral.answered_at for time, _ in signed) - 1, 0) if was_sent else len(signed)
        others = [(other.signature, said[-1][1]) for other, said in versions.items() if other != opinion]
        for place, (time, statement) in enumerate(signed):
            sent_at = max(time, referral.answered_at) if place >= unsent else None
            particulars, last_seen = particulars_at(referral, sent_at or opinion.signed_at)
            earlier = [said for _, said in signed[:place]]
            appendices = appendices_as_sent(opinion, earlier, statement, others) if sent_at else ()
            yield (
                Letter(
                    referral=referral,
                    opinion=opinion,
                    revision=place + 1,
                    signed_at=time,
                    last_seen=last_seen,
                    stored=to_json(Content(statement, particulars, appendices)),
                    family=statement.diagnosis.family,
                    diagnosis_class=statement.diagnosis.diagnosis_class,
                    number=place - unsent + 1 if sent_at else None,
                    sent_at=sent_at,
                ),
                statement,
            )


def code_biopsies(referral: Any, letters: list[tuple[Any, Statement]]) -> None:
    biopsies = list(referral.biopsies.all())
    sent = [pair for pair in letters if pair[0].sent_at]
    if not biopsies or not sent:
        return
    first = min(biopsy.recorded_at for biopsy in biopsies)
    letter, statement = ([pair for pair in sent if pair[0].sent_at <= first] or sent[:1])[-1]
    for biopsy in biopsies:
        found = read_result(biopsy.result).diagnosis
        biopsy.diagnosis, biopsy.diagnosis_key, biopsy.code = found.words, found.key, found.code
        biopsy.diagnosis_class, biopsy.letter, biopsy.missed = (
            found.diagnosis_class,
            letter,
            is_missed(found, statement),
        )
        biopsy.urgent = found.urgent
        biopsy.save()


def overrules_a_suspicion(referral: Any, letters: list[tuple[Any, Statement]]) -> bool:
    """Version 0.1.0 could send a reply by itself against a colleague who suspected melanoma."""
    now = {letter.opinion_id: statement for letter, statement in letters}
    if not referral.reply_id or any(
        each.is_current and each.result != "inconclusive" for each in referral.biopsies.all()
    ):
        return False
    return (
        any(each.suspects_urgent_cancer for each in now.values()) and not now[referral.reply_id].suspects_urgent_cancer
    )


def begin_follow_ups(apps: Any) -> None:
    Referral, FollowUp, Biopsy, Notification = (
        apps.get_model("referrals", name) for name in ("Referral", "FollowUp", "Biopsy", "Notification")
    )
    conclusive = Biopsy.objects.filter(referral=OuterRef("pk"), is_current=True).exclude(result="inconclusive")
    unread = Notification.objects.filter(
        referral=OuterRef("pk"), user=OuterRef("referrer"), news="answered_urgent", read_at=None
    )
    now, answered = timezone.now(), Referral.objects.exclude(answered_at=None)
    for concern, cases, wait in (
        ("biopsy_awaited", answered.filter(~Exists(conclusive), outcome="biopsy"), timedelta(days=28)),
        ("unopened", answered.filter(Exists(unread)), timedelta(hours=4)),
    ):
        FollowUp.objects.bulk_create(
            (
                FollowUp(
                    referral_id=pk,
                    concern=concern,
                    since=since,
                    remind_at=max(since + wait, now + timedelta(hours=4)) if since > now - REMINDED_FOR else None,
                )
                for pk, since in cases.values_list("pk", "answered_at")
            ),
            batch_size=500,
        )


def write_letters(apps: Any, schema_editor: Any) -> None:
    Referral, Opinion, Letter = (apps.get_model("referrals", name) for name in ("Referral", "Opinion", "Letter"))
    FollowUp = apps.get_model("referrals", "FollowUp")
    Referral.objects.update(site_words=F("site"))
    Opinion.objects.update(protocol=PROTOCOL)
    reviewed = Referral.objects.filter(pk__in=Opinion.objects.values("referral")).select_related("referrer")
    reviewed = reviewed.prefetch_related("opinions__addenda", "events__actor", "photos", "biopsies").order_by("pk")
    for referral in reviewed.iterator(chunk_size=500):
        letters = list(letters_of(referral, Letter))
        Letter.objects.bulk_create(letter for letter, _ in letters)
        code_biopsies(referral, letters)
        if overrules_a_suspicion(referral, letters):
            FollowUp.objects.create(
                referral=referral, concern="disputed", remind_at=timezone.now() + timedelta(hours=4)
            )
    begin_follow_ups(apps)


class Migration(migrations.Migration):
    dependencies = [("referrals", "0004_letters_and_follow_ups")]

    operations = [migrations.RunPython(write_letters, migrations.RunPython.noop)]
