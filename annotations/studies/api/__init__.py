from django.urls import path

from annotations.studies.api import holds, images, imports, members, reading, studies, tables
from annotations.studies.services.studies import MOVES

S = "studies/<slug:slug>/"

urlpatterns = [
    # A rater's routes come first, since they are asked for most and routes are tried in turn.
    path(S + "next/", reading.Next.as_view(), name="next"),
    path(S + "history/", reading.History.as_view(), name="history"),
    path("assignments/<int:pk>/reading/", reading.ReadingDetail.as_view(), name="reading"),
    path("assignments/<int:pk>/image/", reading.AssignmentPicture.as_view(), name="assignment-image"),
    path("assignments/<int:pk>/image/<int:place>/", reading.FurtherPicture.as_view(), name="assignment-picture"),
    path("studies/", studies.Studies.as_view(), name="studies"),
    path(S, studies.StudyDetail.as_view(), name="study"),
    *(path(f"{S}{move}/", studies.Move.as_view(move=move), name=f"study-{move}") for move in MOVES),
    path(S + "copy/", studies.Copy.as_view(), name="study-copy"),
    path(S + "images/group/", images.ImageGrouping.as_view(), name="images-group"),
    path(S + "members/", members.Members.as_view(), name="members"),
    path(S + "members/<int:pk>/", members.MemberDetail.as_view(), name="member"),
    path(S + "members/<int:pk>/merge/", members.MemberMerge.as_view(), name="member-merge"),
    path(S + "invitations/", members.Invitations.as_view(), name="invitations"),
    path(S + "images/", images.Images.as_view(), name="images"),
    path(S + "images/unmatched/", images.Unmatched.as_view(), name="images-unmatched"),
    path(S + "images/<int:number>/", images.ImageDetail.as_view(), name="image"),
    path(S + "images/<int:number>/withdraw/", images.ImageWithdrawal.as_view(), name="image-withdraw"),
    path(S + "images/<int:number>/file/", images.ImagePicture.as_view(), name="image-file"),
    path(S + "images/<int:number>/thumbnail/", images.ImagePicture.as_view(thumbnail=True), name="image-thumbnail"),
    path(S + "holds/", holds.Holds.as_view(), name="holds"),
    path(S + "holds/<int:pk>/erase/", holds.HoldErasure.as_view(), name="hold-erase"),
    path(S + "holds/<int:pk>/keep/", holds.HoldKeeping.as_view(), name="hold-keep"),
    path(S + "examples/<int:pk>/file/", images.ExamplePicture.as_view(), name="example-file"),
    path(S + "labels/", tables.LabelImport.as_view(), name="labels"),
    path(S + "metadata/", tables.MetadataImport.as_view(), name="metadata"),
    path(S + "reference/", tables.ReferenceImport.as_view(), name="reference"),
    path(S + "imports/", imports.Imports.as_view(), name="imports"),
    path(S + "imports/<int:pk>/", imports.ImportDetail.as_view(), name="import"),
    path(S + "imports/<int:pk>/undo/", imports.ImportUndo.as_view(), name="import-undo"),
]
