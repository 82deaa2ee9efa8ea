from django.urls import path

from annotations.referrals.api import cases, reviewing, service, triage

CASE = "referrals/<int:number>/"
PHOTO = CASE + "photos/<int:photo>/"

urlpatterns = [
    path("referrals/", cases.Referrals.as_view(), name="referrals"),
    path("referrals/next/", reviewing.ClaimNext.as_view(), name="referral-next"),
    path(CASE, cases.Detail.as_view(), name="referral"),
    path(PHOTO, cases.PhotoDetail.as_view(), name="referral-photo"),
    path(PHOTO + "set-aside/", cases.SetAside.as_view(), name="referral-set-aside"),
    path(PHOTO + "thumbnail/", cases.Thumbnail.as_view(), name="referral-thumbnail"),
    path(PHOTO + "heat-maps/<int:question>/", triage.HeatMap.as_view(), name="referral-heat-map"),
    path(CASE + "suggestion/", triage.Suggestions.as_view(), name="referral-suggestion"),
    path(CASE + "information/", cases.Information.as_view(), name="referral-information"),
    path(CASE + "close/", cases.Close.as_view(), name="referral-close"),
    path(CASE + "biopsy/", cases.BiopsyResult.as_view(), name="referral-biopsy"),
    path(CASE + "no-biopsy/", cases.NoBiopsy.as_view(), name="referral-no-biopsy"),
    path(CASE + "told/", cases.Told.as_view(), name="referral-told"),
    path(CASE + "fhir/", cases.Fhir.as_view(), name="referral-fhir"),
    path(CASE + "consent/", cases.Consent.as_view(), name="referral-consent"),
    path(CASE + "claim/", reviewing.Claim.as_view(), name="referral-claim"),
    path(CASE + "priority/", reviewing.ChangePriority.as_view(), name="referral-priority"),
    path(CASE + "questions/", reviewing.Questions.as_view(), name="referral-questions"),
    path(CASE + "opinions/", reviewing.Opinions.as_view(), name="referral-opinions"),
    path(CASE + "preview/", reviewing.Preview.as_view(), name="referral-preview"),
    path(CASE + "addenda/", reviewing.Addenda.as_view(), name="referral-addenda"),
    path(CASE + "consultations/", reviewing.Consultations.as_view(), name="referral-consultations"),
    path(CASE + "decline/", reviewing.Decline.as_view(), name="referral-decline"),
    path(CASE + "reply/", reviewing.Reply.as_view(), name="referral-reply"),
    path("clinic/figures/", service.Figures.as_view(), name="clinic-figures"),
    path("clinic/targets/", service.Targets.as_view(), name="clinic-targets"),
    path("clinic/reviewers/", service.Reviewers.as_view(), name="clinic-reviewers"),
    path("clinic/notifications/", service.Notifications.as_view(), name="clinic-notifications"),
    path("studies/<slug:slug>/samples/", service.Samples.as_view(), name="samples"),
]
