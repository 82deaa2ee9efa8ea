"""Studies read by simulated raters, in which much has happened."""

import random

from annotations.consensus.services import decide
from annotations.studies import imports
from annotations.studies.services import images, members, readings, repeats
from concordance.protocol import Protocol, Question
from tests import factories

PROTOCOL = Protocol(
    (
        Question("UL", criterion=True, label="Ulceration"),
        Question("PN", criterion=True, label="Pigment network"),
        Question("grade", "ordinal", ("low", "mid", "unused", "high"), label="Grade"),
        Question("dx", "nominal", ("nevus", "bcc", "melanoma"), label="Diagnosis"),
    ),
    diagnosis="dx",
)
YEARS = {"zoe.senior": 31, "adam.equal": 7, "maria.equal": 7, "nils.unknown": None}
CHOICES = {"UL": [0, 1], "PN": [0, 1], "grade": ["low", "mid", "high"], "dx": ["nevus", "bcc", "melanoma"]}


def simulate_reading(member, most=1000):
    rng = random.Random(member.name)
    while most and (assignment := factories.next_assignment(member)):
        most -= 1
        number = assignment.image.number
        truth = random.Random(number)
        answers = {key: truth.choice(choices) for key, choices in CHOICES.items()}
        answers |= {key: rng.choice([*choices, None]) for key, choices in CHOICES.items() if rng.random() < 0.35}
        if number == 5 and member.name == "adam.equal" and assignment.occasion == 0:
            readings.submit_reading(assignment=assignment, answers={}, flag="secret blur")
            repeats.plan_after(member.study, assignment, flagged=False)  # as when the flag follows the repeat
        else:
            readings.submit_reading(assignment=assignment, answers=answers, comment="secret remark", seconds=number)


def eventful_study(size=24, **settings):
    """Seniority, repeats, "cannot assess", a flag, references, training, exclusions, a decision and an unread image."""
    study = factories.make_study("eventful", protocol=PROTOCOL, repeat_percent=100, repeat_gap_days=0, **settings)
    manager = factories.make_user("manager")
    factories.add_pictures(study, [f"img{size - number}" for number in range(size)])
    factories.add_pictures(study, ["practice"], training=True)
    about = "".join(f"img{n},hospital-L{n // 2},hospital-P{n // 4},{70 + n},female\n" for n in range(1, size + 1))
    imports.import_metadata(study=study, data=f"image,lesion,patient,age,sex\n{about}".encode(), actor=None)
    for name, years in {**YEARS, "otto.dropped": 2}.items():
        simulate_reading(member := factories.add_member(study, name, years=years))
    members.exclude_rater(member=member, reason="Otto.Dropped used a secret phone", actor=manager)
    factories.add_member(study, "ida.idle", years=40)
    factories.add_pictures(study, ["unread"])
    known = "".join(f"{name},bcc\n" for name in ("img1", "img2", "img7", "unread"))
    imports.import_reference(study=study, data=f"image,dx\n{known}img3,nevus\n".encode(), actor=None)
    images.exclude_image(image=study.images.get(name="img4"), reason="secret tattoo", actor=manager)
    decide(image=study.images.get(name="img6"), question="grade", answer="unused", reason="secret why", actor=manager)
    return study
