"""Adjudicate a region, or draw a training image's model region."""

from typing import Any

from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.errors import Conflict
from annotations.regions.selectors import feature_on
from annotations.studies import marks
from annotations.studies.models import Basis, Case, RegionDecision, Stage
from annotations.studies.services.revisions import changing
from concordance.errors import InputError
from concordance.regions.masks import Mask

MAX_REASON = 500


def decide_region(
    *,
    image: Case,
    question: str,
    actor: User,
    basis: str = Basis.DRAWN,
    mask: Any = None,
    reason: str = "",
    marks_digest: str = "",
) -> RegionDecision:
    """`basis` accepts a consensus as it now stands, gives a `mask` in COCO's encoding, or takes the decision back."""
    reason = reason.strip()
    if len(reason) > MAX_REASON:
        raise InputError(_("The reason has at most %d characters.") % MAX_REASON)
    if (mask is None) == (basis == Basis.DRAWN):
        raise InputError(_("Give either a mask, or a consensus to accept."))
    with changing(image.study, actor, "decision.region", number=image.number, question=question) as study:
        image.refresh_from_db()
        image.study, asked = study, study.protocol.question(question)
        frame = marks.frame_of(image)
        if not asked.answers.are_drawn:
            raise InputError(_("%s is not a question that is drawn.") % question)
        if image.withdrawn_at or frame is None:
            raise Conflict(_("This image has no picture and no marks."))
        if not image.is_training and not image.assignments.filter(stage=Stage.DONE).exists():
            raise Conflict(_("Nobody has read this image, so there is nothing to adjudicate."))
        if marks_digest and marks_digest != feature_on(image, asked).marks_digest:
            raise Conflict(_("The raters' marks have changed, so nothing was saved."))
        if not reason and not image.is_training and basis in (Basis.DRAWN, Basis.NONE):
            raise InputError(_("Give a reason for the decision."))
        chosen = _chosen(image, question, basis, mask)
        if chosen:
            marks.require_frame({chosen.size}, frame)
        counts = chosen.to_rle()["counts"] if chosen else ""
        said = {"question": question, "counts": counts, "basis": basis, "reason": reason, "author": actor}
        if repeat := image.region_decisions.filter(is_current=True, **said).first():
            return repeat
        colleagues = marks.standing_regions(study).filter(image=image, question=question).exclude(author=actor)
        if not reason and not image.is_training and colleagues.exists():
            raise InputError(_("Give a reason for replacing a colleague's decision."))
        image.region_decisions.filter(question=question, is_current=True).update(is_current=False)
        return image.region_decisions.create(height=frame[0], width=frame[1], **said)


def _chosen(image: Case, question: str, basis: str, given: Any) -> Mask | None:
    if basis == Basis.NONE:
        return None
    if basis == Basis.DRAWN:
        mask = Mask.of_rle(given)
    else:
        overlay = feature_on(image, image.study.protocol.question(question)).overlay
        if overlay is None or (basis == Basis.STAPLE and not overlay.has_staple):
            raise Conflict(_("Too few raters have marked it for that consensus. STAPLE needs three."))
        mask = overlay.consensus("staple" if basis == Basis.STAPLE else "majority")
    if not mask.area:
        raise InputError(_("That mask is empty. If the feature is absent, decide that under Adjudicate."))
    return mask
