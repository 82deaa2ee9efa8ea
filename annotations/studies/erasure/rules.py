"""What erasing an image does to the studies' own tables, and to those of the apps below."""

from collections.abc import Collection

from annotations.accounts.models import AuditEvent
from annotations.images.models import ImageFile
from annotations.images.services import delete_bytes
from annotations.jobs.models import Job, State
from annotations.studies import codewords
from annotations.studies.deferring import forget_outcomes
from annotations.studies.erasure.mentions import ERASED, blank_file_names
from annotations.studies.erasure.names import withdrawn_names
from annotations.studies.erasure.registry import Erasure, deletes_files, discards, erases, holds_nothing
from annotations.studies.models import (
    Advice,
    Assignment,
    Case,
    Change,
    Drawing,
    ErasedPicture,
    Example,
    HeldPicture,
    Hold,
    ImageAlias,
    ImportStep,
    Invitation,
    KeptOutcome,
    Member,
    NameKey,
    Panel,
    PendingDetails,
    Picture,
    Reading,
    Reference,
    RegionDecision,
    Round,
    SizePlan,
    Study,
    Upload,
    WithdrawnName,
)
from annotations.studies.services import pictures, uploads

TYPED_IN_AUDIT = ("reason", "name", "instructions")

holds_nothing(Invitation)  # about a colleague
holds_nothing(SizePlan, Change)  # figures only
holds_nothing(NameKey, WithdrawnName, ErasedPicture)  # digests only
holds_nothing(ImportStep)  # taking the study's lock uses them up
holds_nothing(ImageFile, Upload)  # they go with their files
discards(KeptOutcome)(forget_outcomes)


@erases(Assignment, Reading, Drawing, Reference)
def delete_what_was_said(erasure: Erasure) -> None:
    Reading.objects.filter(assignment__image__in=erasure.image_ids).delete()
    Drawing.objects.filter(image__in=erasure.image_ids).delete()
    Assignment.objects.filter(image__in=erasure.image_ids).delete()
    Reference.objects.filter(image__in=erasure.image_ids).delete()
    others = Reading.objects.filter(assignment__member__study=erasure.study).exclude(flag="", comment="")
    erasure.mentions_among_raters.blank(others, "flag", "comment")
    _blank_texts(erasure)


def _blank_texts(erasure: Erasure) -> None:
    protocol = erasure.study.protocol
    readings = Reading.objects.filter(assignment__member__study=erasure.study).exclude(other_answers="{}")
    for pk, *packed in list(readings.values_list("pk", *codewords.Packed._fields)) if protocol.texts else ():
        said = codewords.remarks_in(protocol, codewords.Packed(*packed))
        if (blanked := erasure.mentions_among_raters.blanked(said)) != said:
            codes = codewords.unpack(protocol, codewords.Packed(*packed))
            Reading.objects.filter(pk=pk).update(other_answers=codewords.pack(protocol, codes, blanked).other_answers)


@erases(Round, Advice, Panel)
def delete_advice(erasure: Erasure) -> None:
    """Panels and sets are named after places and people who read, never after a lesion or a patient."""
    Advice.objects.filter(image__in=erasure.image_ids).delete()
    erasure.mentions.blank(erasure.study.rounds.exclude(basis={}), "basis")


@erases(RegionDecision)
def delete_region_decisions(erasure: Erasure) -> None:
    RegionDecision.objects.filter(image__in=erasure.image_ids).delete()
    erasure.mentions.blank(RegionDecision.objects.filter(image__study=erasure.study), "reason")


@erases(Picture)
def remove_pictures(erasure: Erasure) -> None:
    pictures.delete_all(erasure.image_ids)


@erases(ImageAlias)
def delete_aliases(erasure: Erasure) -> None:
    ImageAlias.objects.filter(image__in=erasure.image_ids).delete()


@erases(PendingDetails)
def delete_waiting_rows(erasure: Erasure) -> None:
    waiting = PendingDetails.objects.filter(study=erasure.study)
    in_any_spelling = withdrawn_names(erasure.study, waiting.values_list("name", flat=True))
    waiting.filter(name__in=erasure.names | in_any_spelling).delete()
    if erasure.patients:
        rows = waiting.values_list("pk", "metadata")
        waiting.filter(pk__in=[pk for pk, metadata in rows if metadata.get("patient") in erasure.patients]).delete()


@erases(Hold, HeldPicture)
def end_holds(erasure: Erasure) -> None:
    Hold.objects.filter(image__in=erasure.image_ids).delete()
    erasure.mentions.blank(erasure.study.holds.all(), "excluded_reason")
    erasure.mentions_among_raters.blank(erasure.study.holds.all(), "caption")


@erases(Study, Case, Member, Example)
def blank_mentions(erasure: Erasure) -> None:
    """The images' own rows are emptied after every rule has run."""
    study, mentions = erasure.study, erasure.mentions
    erasure.mentions_among_raters.blank(Study.objects.filter(pk=study.pk), "instructions")
    mentions.blank(study.images.exclude(excluded_reason=""), "excluded_reason")
    mentions.blank(study.members.exclude(excluded_reason=""), "excluded_reason")
    erasure.mentions_among_raters.blank(study.examples.all(), "caption")


@erases(AuditEvent)
def clear_audit_trail(erasure: Erasure) -> None:
    """Who did what and when stays. What they typed about the image goes."""
    for event in AuditEvent.objects.filter(subject=erasure.study.subject, detail__has_any_keys=TYPED_IN_AUDIT):
        typed = {key: erasure.mentions.blanked(event.detail[key]) for key in TYPED_IN_AUDIT if key in event.detail}
        if event.action.startswith(("image.", "decision.")) and event.detail.get("number") in erasure.numbers:
            typed = {key: text and ERASED for key, text in typed.items()}
        if event.detail | typed != event.detail:
            AuditEvent.objects.filter(pk=event.pk).update(detail=event.detail | typed)


@erases(Job)
def clear_jobs(erasure: Erasure) -> None:
    jobs = Job.objects.filter(subject=erasure.study.subject)
    for job in jobs.filter(kind=uploads.ARCHIVE_JOB, result__has_key="rejected"):
        blank_file_names(job.result, erasure.names)
        job.save(update_fields=["result"])
    erasure.mentions.blank(jobs, "title", "message", "error", "result")
    erasure.mentions.blank(jobs.filter(state=State.DONE), "params")  # any other may yet need its own


@deletes_files
def delete_pictures(digests: Collection[str]) -> None:
    """Also those that have no row: a server may have died between writing the bytes and the row."""
    for digest in digests:
        for extension in ("jpg", "png"):
            delete_bytes(digest, extension)


@deletes_files
def delete_uploads(digests: Collection[str]) -> None:
    uploads.delete_spent_uploads()
