from annotations.studies.models.erasure import Hold, NameKey, WithdrawnName, WithdrawnPicture
from annotations.studies.models.images import (
    EVERYONE,
    Example,
    ImageAlias,
    PendingDetails,
    Reference,
    StudyImage,
    Upload,
)
from annotations.studies.models.readings import Assignment, Reading, Stage
from annotations.studies.models.study import Invitation, Member, Mode, Role, Study

__all__ = [
    "EVERYONE",
    "Assignment",
    "Example",
    "Hold",
    "ImageAlias",
    "Invitation",
    "Member",
    "Mode",
    "NameKey",
    "PendingDetails",
    "Reading",
    "Reference",
    "Role",
    "Stage",
    "Study",
    "StudyImage",
    "Upload",
    "WithdrawnName",
    "WithdrawnPicture",
]
