from django.urls import path

from frontend.managing import deleting, design, holds, images, merging, near_duplicates, overview, team, unmatched
from frontend.managing.imports import listing, preview, undo

S = "studies/<slug:slug>/"

urlpatterns = [
    path("", overview.home, name="home"),
    path("studies/", overview.studies, name="studies"),
    path("studies/new/", overview.new_study, name="new-study"),
    path(S, overview.overview, name="study"),
    path(S + "move/", overview.move, name="move"),
    path(S + "look/", overview.look, name="look"),
    path(S + "images/", images.image_list, name="images"),
    path(S + "images/<int:number>/", images.image_detail, name="manage-image"),
    path(S + "images/<int:number>/delete/", deleting.delete_image, name="delete-image"),
    path(S + "images/uploads/<int:pk>/", unmatched.upload_report, name="upload-report"),
    path(S + "images/waiting/", unmatched.waiting_rows, name="waiting-rows"),
    path(S + "images/near-duplicates/", near_duplicates.groups, name="near-duplicates"),
    path(S + "images/held/", holds.held_pictures, name="held-pictures"),
    path(S + "images/held/<int:pk>/erase/", holds.settle, {"keep": False}, name="erase-held"),
    path(S + "images/held/<int:pk>/keep/", holds.settle, {"keep": True}, name="keep-held"),
    path(S + "team/", team.team, name="team"),
    path(S + "team/<int:pk>/", team.member, name="member"),
    path(S + "team/<int:pk>/merge/", merging.merge_raters, name="merge-raters"),
    path(S + "team/invitations/<int:pk>/revoke/", team.revoke_invitation, name="revoke-invitation"),
    path("join/<str:secret>/", team.join, name="join"),
    path(S + "design/", design.settings, name="design"),
    path(S + "design/delete/", deleting.delete_study, name="delete-study"),
    path(S + "design/protocol/", design.protocol, name="protocol"),
    path(S + "design/examples/", design.examples, name="examples"),
    path(S + "design/examples/<int:pk>/remove/", design.remove_example, name="remove-example"),
    path(S + "import/", listing.tables, name="import"),
    path(S + "import/<uuid:pk>/", preview.preview, name="import-draft"),
    path(S + "import/<int:pk>/undo/", undo.undo, name="undo-import"),
]
