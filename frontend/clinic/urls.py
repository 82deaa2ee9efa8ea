from django.urls import path

from frontend.clinic import cases, diagnoses, letters, lists, referring, safety_net, service

urlpatterns = [
    path("clinic/", lists.start, name="clinic"),
    path("clinic/next/", lists.take_next, name="next-case"),
    path("clinic/notifications/", lists.notifications, name="notifications"),
    path("clinic/refer/", referring.refer, name="refer"),
    path("clinic/cases/<int:number>/", cases.case_page, name="case"),
    path("clinic/cases/<int:number>/reply/", letters.reply_page, name="reply"),
    path("clinic/safety-net/", safety_net.safety_net, name="safety-net"),
    path("clinic/diagnoses/", diagnoses.diagnoses, name="diagnoses"),
    path("clinic/diagnoses/new/", diagnoses.diagnosis, name="new-diagnosis"),
    path("clinic/diagnoses/<slug:key>/", diagnoses.diagnosis, name="diagnosis"),
    path("clinic/service/", service.figures, name="service"),
    path("clinic/samples/", service.samples, name="clinic-samples"),
    path("clinic/due-times/", service.due_times, name="due-times"),
]
