"""Store adjudicators' decisions."""

from typing import Any

from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.accounts.services import audit
from annotations.consensus.models import Decision
from annotations.errors import Conflict
from annotations.studies.models import NO_IMAGE, Case, Stage
from annotations.studies.services.revisions import locked, raise_revision
from concordance.errors import InputError


def decide(*, image: Case, question: str, answer: Any, reason: str, actor: User) -> Decision:
    """An answer of None takes the standing decision back."""
    if not reason.strip():
        raise InputError(_("Give a reason for the decision."))
    with locked(image.study_id) as study:
        asked = study.protocol.question(question)
        code = None if answer is None else asked.answers.parse_decision(answer)
        if not image.assignments.filter(stage=Stage.DONE).exists():
            raise Conflict(_("Nobody has read this image, so there is nothing to adjudicate."))
        image.decisions.filter(question=question, is_current=True).update(is_current=False)
        level = "" if code is None else asked.answers.text(code)
        decision = Decision.objects.create(
            study=study, image=image, question=question, answer=level, reason=reason.strip(), author=actor
        )
        raise_revision(study, only_image=NO_IMAGE)
        audit(actor, "decision.made", study.subject, number=image.number, question=question)
    image.study.refresh_from_db()
    return decision
