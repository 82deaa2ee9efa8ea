from annotations.studies.models.cases import (
    EVERYONE,
    Case,
    Example,
    ImageAlias,
    PendingDetails,
    PrivateFields,
    Reference,
    Upload,
)
from annotations.studies.models.erasure import Hold, LeftNames, NameKey, WithdrawnName, WithdrawnPicture
from annotations.studies.models.imports import DetailChange, Draft, Import
from annotations.studies.models.outcomes import KeptOutcome
from annotations.studies.models.readings import Assignment, Reading, Stage
from annotations.studies.models.study import Invitation, Member, Mode, Role, Study

__all__ = [
    "EVERYONE",
    "Assignment",
    "Case",
    "DetailChange",
    "Draft",
    "Example",
    "Hold",
    "ImageAlias",
    "Import",
    "Invitation",
    "KeptOutcome",
    "LeftNames",
    "Member",
    "Mode",
    "NameKey",
    "PendingDetails",
    "PrivateFields",
    "Reading",
    "Reference",
    "Role",
    "Stage",
    "Study",
    "Upload",
    "WithdrawnName",
    "WithdrawnPicture",
]
