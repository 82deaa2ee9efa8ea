"""Load the demo: the reconstructed 204 × 4 study, on drawn images."""

import secrets
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from annotations.accounts.models import AuditEvent, ClinicRole, User
from annotations.accounts.services import audit, create_user
from annotations.referrals.models import Referral
from annotations.studies import imports
from annotations.studies.models import Role, Study
from annotations.studies.services import images, members, studies
from concordance.errors import InputError
from concordance.protocol.shipped.bcc import BCC_PROTOCOL
from concordance.tables import read_labels
from concordance.truth.inference import infer
from consensus_app.demo.clinic import load_referrals
from consensus_app.demo.drawing import draw_lesion
from consensus_app.demo.regions import load_region_study

DATA = Path(__file__).parent / "data"
SLUG = "demo"
TITLE = "BCC criteria (demo: synthetic images, reconstructed labels)"
INSTRUCTIONS = (
    "This is a demo. The images are synthetic drawings, not photographs of patients. The readings of D1 to D4 are "
    "reconstructed to match a published study's tables, and their years of experience are made up."
)
YEARS = {"D1": 20, "D2": 15, "D3": 10, "D4": 5}
LOGINS: dict[str, tuple[str, dict[str, Any]]] = {
    "Manager": ("demo-manager", {"creates_studies": True, "clinic_role": ClinicRole.REVIEWER}),
    "Fifth rater": ("demo-rater", {"years": 8}),
    "Referrer": ("demo-referrer", {"clinic_role": ClinicRole.REFERRER}),
    "Reviewer": ("demo-reviewer", {"clinic_role": ClinicRole.REVIEWER}),
}
STARTED, LOADED = "demo.started", "demo.loaded"


def load_demo() -> list[str]:
    """Returns the lines to print. A later start keeps what was done in the demo, and only makes new passwords."""
    if not _happened(STARTED):
        names = [name for name, _ in LOGINS.values()]
        if Study.objects.filter(slug=SLUG).exists() or User.objects.filter(username__in=names).exists():
            raise InputError("This installation already uses the demo's names. Set DERMCONSENSUS_HOME to a new folder.")
        audit(None, STARTED, "demo")
    users, lines = {}, ["Demo logins, with new passwords at each start:"]
    for title, (name, options) in LOGINS.items():
        user = users[title] = User.objects.filter(username=name).first() or create_user(username=name, **options)
        user.set_password(password := secrets.token_hex(6))
        user.save(update_fields=["password"])
        lines.append(f"  {title + ':':<13} username {name:<14} password {password}")
    if not _happened(LOADED):
        _load_study(users["Manager"], users["Fifth rater"])
        load_region_study(users["Manager"], users["Fifth rater"])
        if not Referral.objects.filter(referrer=users["Referrer"]).exists():
            load_referrals(users["Referrer"], [users["Reviewer"], users["Manager"]])
        audit(None, LOADED, "demo")
    return lines


def _happened(action: str) -> bool:
    return AuditEvent.objects.filter(subject="demo", action=action).exists()


def _load_study(manager: User, rater: User) -> None:
    """Each step is safe to repeat, so a start that was interrupted is finished by the next."""
    study = Study.objects.filter(slug=SLUG).first() or studies.create_study(
        slug=SLUG, title=TITLE, protocol=BCC_PROTOCOL, actor=manager, instructions=INSTRUCTIONS
    )
    table = (DATA / "labels.csv").read_bytes()
    imports.import_labels(study=study, data=table, actor=manager)
    imports.import_reference(study=study, data=(DATA / "biopsy.csv").read_bytes(), actor=manager)
    for member in study.members.filter(name__in=YEARS):
        members.update_member(member=member, actor=manager, years=YEARS[member.name])
    members.add_member(study=study, user=rater, role=Role.RATER, actor=manager)

    agreed = infer(read_labels(table, protocol=BCC_PROTOCOL).labels)
    sources = []
    for seed, (name, answers) in enumerate(zip(agreed.images, agreed.answers, strict=True)):
        present = {key for key, answer in zip(BCC_PROTOCOL.keys, answers, strict=True) if answer == 1}
        sources.append((name, partial(draw_lesion, present - {"BCC"}, bcc="BCC" in present, seed=seed)))
    with tqdm(total=len(sources), desc="Drawing the demo's images", leave=False, disable=None) as bar:
        images.add_images(
            study=study, sources=sources, actor=manager, progress=lambda done, _: bar.update(done - bar.n)
        )
    if not study.examples.exists():
        for seed, question in enumerate(BCC_PROTOCOL.criteria, start=len(sources)):
            drawing = draw_lesion({question.key}, bcc=question.key != "PN", seed=seed)
            images.add_example(
                study=study, question=question.key, data=drawing, caption="Synthetic drawing", actor=manager
            )
