"""Which part of the manual helps with each screen."""

from annotations.accounts.models import User
from annotations.studies.selectors import Access

SCREENS = {
    "account": "account language logout",
    "account#sign-in-again": "login sso sso-return password_reset password_reset_confirm password_change",
    "account#protect-your-account-with-a-code": "login-code second-factor second-factor-setup",
    "first-study": "setup",
    "rater": "join read",
    "rater#see-where-you-differed": "differences",
    "adjudicator#settle-a-disputed-answer": "adjudicate",
    "adjudicator#change-a-decision": "decisions",
    "adjudicator#check-the-answers-that-are-likely-wrong": "doubted",
    "adjudicator#review-a-mask": "regions-queue decide-region",
    "manager#choose-the-questions": "new-study protocol wording examples copy-study",
    "manager#add-images": "images upload-report waiting-rows near-duplicates",
    "manager#import-a-table": "import import-draft undo-import",
    "manager#invite-the-team": "team member merge-raters",
    "manager#decide-who-reads-what": "design",
    "manager#read-the-results": "results results-questions results-question results-pairs results-raters compare "
    "gallery gallery-image",
    "manager#compare-the-raters-ability": "ability assessment",
    "manager#train-an-image-model": "ai experiment experiment-images model-card",
    "manager#exclude-an-image-or-a-rater": "manage-image delete-image delete-study",
    "manager#erase-an-image-when-consent-is-withdrawn": "held-pictures",
    "manager#publish-the-results": "publish release report",
    "reader-studies#cases": "group-pictures shown",
    "reader-studies#rounds": "rounds round new-round",
    "reader-studies#results": "results-accuracy results-rounds results-subgroups",
    "reader-studies#sample-size": "size-plan",
    "reader-studies#panels-and-deadlines": "panels panel",
    "regions#results": "regions regions-question regions-gallery regions-feature",
    "regions#import-marks": "import-marks",
    "referrer#refer-a-patient": "refer",
    "referrer#read-the-reply": "reply",
    "reviewer#watch-the-safety-net": "safety-net",
    "reviewer#see-how-the-service-is-doing": "service clinic-samples",
    "admin#add-a-person": "people",
    "admin#help-someone-who-cannot-sign-in": "person",
    "admin#require-a-code-at-sign-in": "sign-in-rules",
    "admin#find-out-who-did-what": "audit",
    "admin#check-that-the-site-is-working": "status",
    "admin#set-the-clinics-due-times": "due-times",
    "admin#edit-the-list-of-diagnoses": "diagnoses diagnosis new-diagnosis",
    "admin#turn-on-a-triage-model": "triage-model",
}
TOPICS = {screen: topic for topic, screens in SCREENS.items() for screen in screens.split()}
CLINIC_SCREENS = ("clinic", "case", "notifications")


def topic_for(screen: str, user: User | None, access: Access | None) -> str:
    """A screen that several roles share leads to the page of the reader's own."""
    if screen in TOPICS:
        return TOPICS[screen]
    if user is None:
        return "account"
    if screen in CLINIC_SCREENS:
        return user.clinic_role or "reviewer"
    if access:
        return "manager" if access.manages else "rater" if access.rates else "adjudicator"
    return "first-study" if user.may_create_studies else "rater"
