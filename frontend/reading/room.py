"""The page on which raters read. It is a frame: images and readings travel through the API."""

from typing import Any

from django.http import HttpRequest
from django.template.response import TemplateResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache

from annotations.studies.api.reading import setup_of
from annotations.studies.models import Mode, PictureKind, Study
from annotations.studies.rounds import rounds_of
from annotations.studies.selectors import Access
from concordance.protocol import Question
from concordance.protocol.remarks import CONFIDENCE_WORDS, GRADES, Confidence, Remark
from concordance.report.language import clinical_term
from frontend.answers import answer_fields, takes_digits
from frontend.pages import study_page

IMAGES_HELD = 10
IMAGES_HELD_FROM_A_POOL = 3  # each is kept from the other raters meanwhile


@never_cache
@study_page("rates")
def read(request: HttpRequest, access: Access) -> TemplateResponse:
    study = access.study
    fields = answer_fields(study.protocol)
    examples = list(study.examples.order_by("pk"))
    is_new = access.member is not None and not access.member.done
    rounds, has_several_pictures = rounds_of(study), study.images.filter(picture_count__gt=1).exists()
    context = {
        "has_several_pictures": has_several_pictures,
        "has_case_bar": has_several_pictures or len(rounds) > 1 or bool(rounds[0].fields),
        "fields": fields,
        "takes_digits": takes_digits(study.protocol),
        "guide": [
            (field, [e for e in examples if e.question == field.question.key])
            for field in fields
            if field.cannot or field.typed
        ],
        "flag_reasons": [
            _("Out of focus"),
            _("Too dark or too bright"),
            _("Covered by hair, bubbles or ink"),
            _("The lesion is cut off or absent"),
            _("Not a dermoscopic image"),
            _("The patient could be identified"),
        ],
        "shares_a_pool": study.mode != Mode.EVERYONE,
        "settings": {**_settings(study), "startsWithInstructions": bool(study.instructions) and is_new},
    }
    return TemplateResponse(request, "reading/room.html", context)


def _progress_words(study: Study) -> str:
    has_shares = study.mode == Mode.FIXED and study.balanced and not study.members.exclude(panel=None).exists()
    if study.mode != Mode.EVERYONE and not has_shares:
        return _("{done} of up to {total} read")
    return _("{done} of about {total} read") if study.repeat_percent or has_shares else _("{done} of {total} read")


def _asked(asked: Question | Remark) -> dict[str, Any]:
    named = {
        "key": asked.key,
        "title": asked.title,
        "definition": "",
        "criterion": False,
        "suffix": "",
        "scored": False,
    }
    if not isinstance(asked, Question):
        words = dict(zip(GRADES, map(_, CONFIDENCE_WORDS), strict=True)) if isinstance(asked, Confidence) else {}
        return {**named, "words": words}
    kind = asked.answers
    return {
        **named,
        "definition": clinical_term(asked.definition),
        "criterion": asked.is_ticked,
        "suffix": kind.entry.suffix if kind.entry else "",
        "scored": kind.are_categories,
        "words": {kind.text(code): kind.label(code) for code in kind.choices},
    }


def _settings(study: Study) -> dict[str, Any]:
    return {
        "study": {"slug": study.slug, "title": study.title, "url": reverse("read", args=[study.slug])},
        "nextUrl": reverse("api:next", args=[study.slug]),
        "historyUrl": reverse("api:history", args=[study.slug]),
        "readingUrl": reverse("api:reading", args=[0]),
        "setup": setup_of(study),
        "unblinded": study.unblinded_at is not None,
        "held": IMAGES_HELD if study.mode == Mode.EVERYONE else IMAGES_HELD_FROM_A_POOL,
        "questions": list(map(_asked, study.protocol.asked)),
        "text": {
            **dict(PictureKind.choices),
            "again": _("The same case again"),
            "keepOrChange": _("Your earlier answer is filled in. Keep or change it."),
            "locking": _("Locking your answer…"),
            "model": _("Model: {answer}"),
            "modelSure": _("Model: {answer} ({probability} sure)"),
            "votes": _("Panel: {votes}"),
            "own": _("You said: {answer}"),
            "offScreen": _("{count} more to look at. Enter goes on."),
            "offScreenByTouch": _("{count} more to look at. Then submit again."),
            "cannot": _("Cannot assess"),
            "nothingMarked": _("No criteria"),
            "flagged": _("Flagged, so no answer counts: {reason}"),
            "progress": _progress_words(study),
            "complete": _("{done} of {total} read"),
            "waiting": _("Your reading"),
            "reading": _("Image {number}"),
            "training": _("Training image"),
            "correcting": _("Correcting: {steps} back"),
            "correctingOlder": _("Correcting an earlier reading"),
            "missing": _("Still to answer: {questions}"),
            "undrawn": _("Still to draw: {questions}"),
            "unticked": _("Drawn, but not ticked: {questions}. Enter drops the marks."),
            "untickedByTouch": _("Drawn, but not ticked: {questions}. Submit again to drop the marks."),
            "inMidStroke": _("Finish the stroke first."),
            "tooIntricate": _("The marks are too intricate to send. Erase some."),
            "mistyped": _("Check what you typed for: {questions}"),
            "unseen": _("Wait for the image before you answer."),
            "needsReason": _("Choose or type a reason."),
            "corrected": _("Corrected."),
            "correctedFlagged": _("Saved as flagged, so no answer counts."),
            "notFlagged": _("Not flagged. Try again once the image shows."),
            "changeDropped": _("Your unsaved change is lost: that reading is put away."),
            "unsavedCorrection": _("Enter saves your change. Leave again to drop it."),
            "unsavedCorrectionByTouch": _("Save your change, or leave again to drop it."),
            "noEarlier": _("There is no earlier reading."),
            "noConnection": _("Earlier readings need a connection."),
            "readElsewhere": _("You read the last image in another tab."),
            "closed": _("Closed: a correction counts only if it reopens."),
            "unblinded": _("Unblinded: a correction is kept, but not counted."),
            "saved": _("All saved"),
            "unsaved": _("Change not saved"),
            "late": _("{count} not counted"),
            "unsent": _("{count} unsent"),
            "refused": _("{count} not accepted"),
            "feedbackScore": _("You agree on {right} of {asked}."),
            "feedbackNone": _("This training image has no expected answers."),
            "feedbackPending": _("The expected answers appear once your reading is sent."),
        },
    }
