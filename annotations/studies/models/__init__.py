from annotations.studies.models.cases import (
    EVERYONE,
    Case,
    Example,
    ImageAlias,
    PendingDetails,
    Picture,
    PictureKind,
    PrivateFields,
    Reference,
    Upload,
)
from annotations.studies.models.changes import NO_IMAGE, Change
from annotations.studies.models.erasure import (
    ErasedPicture,
    HeldPicture,
    Hold,
    LeftNames,
    NameKey,
    WithdrawnName,
    WithdrawnPicture,
)
from annotations.studies.models.imports import DetailChange, Draft, Import, ImportStep
from annotations.studies.models.marks import Basis, Drawing, RegionDecision
from annotations.studies.models.outcomes import KeptOutcome
from annotations.studies.models.readings import Assignment, Reading, Stage
from annotations.studies.models.rounds import Advice, AdviceKind, Round, Timing
from annotations.studies.models.study import Invitation, Member, Mode, Panel, Role, SizePlan, Study

__all__ = [
    "EVERYONE",
    "NO_IMAGE",
    "Advice",
    "AdviceKind",
    "Assignment",
    "Basis",
    "Case",
    "Change",
    "DetailChange",
    "Draft",
    "Drawing",
    "ErasedPicture",
    "Example",
    "HeldPicture",
    "Hold",
    "ImageAlias",
    "Import",
    "ImportStep",
    "Invitation",
    "KeptOutcome",
    "LeftNames",
    "Member",
    "Mode",
    "NameKey",
    "Panel",
    "PendingDetails",
    "Picture",
    "PictureKind",
    "PrivateFields",
    "Reading",
    "Reference",
    "RegionDecision",
    "Role",
    "Round",
    "SizePlan",
    "Stage",
    "Study",
    "Timing",
    "Upload",
    "WithdrawnName",
    "WithdrawnPicture",
]
