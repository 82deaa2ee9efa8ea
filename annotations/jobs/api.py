from django.shortcuts import get_object_or_404
from django.urls import path
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api import SignedInView
from annotations.errors import Conflict
from annotations.jobs import selectors, services
from annotations.jobs.models import Job, State
from concordance.report.stored_sentences import retold


class JobSerializer(serializers.ModelSerializer):
    url = serializers.HyperlinkedIdentityField(view_name="api:job")

    class Meta:
        model = Job
        fields = ["id", "url", "kind", "title", "state", "done", "total", "message", "result", "error"]


class JobView(SignedInView):
    def job(self) -> Job:
        return get_object_or_404(selectors.jobs_for(self.user), pk=self.kwargs["pk"])

    def show(self, job: Job) -> Response:
        shown = JobSerializer(job, context={"request": self.request}).data
        shown |= {"message": retold(job.message), "error": retold(job.error)}
        if (job.result or job.error) and any(veil(self.user, job) for veil in selectors.veils):
            shown |= {"result": None, "error": job.error and _("Its cause is hidden while you rate blind.")}
        return Response(shown)


class JobDetail(JobView):
    @extend_schema(summary="A job's progress and outcome", responses=JobSerializer)
    def get(self, request: Request, pk: int) -> Response:
        return self.show(self.job())


class JobCancel(JobView):
    @extend_schema(summary="Cancel a job", request=None, responses=JobSerializer)
    def post(self, request: Request, pk: int) -> Response:
        job = self.job()
        if job.key:
            raise Conflict(_("This job keeps results current, and cannot be cancelled."))
        services.cancel(job)
        if job.is_open and job.committed_at:
            raise Conflict(_("It is too late to cancel: the outcome is being stored."))
        return self.show(job)


class JobRetry(JobView):
    @extend_schema(summary="Run a failed or cancelled job again", request=None, responses=JobSerializer)
    def post(self, request: Request, pk: int) -> Response:
        if (job := self.job()).state != State.DONE:
            services.restart(job)
        return self.show(self.job())


urlpatterns = [
    path("jobs/<int:pk>/", JobDetail.as_view(), name="job"),
    path("jobs/<int:pk>/cancel/", JobCancel.as_view(), name="job-cancel"),
    path("jobs/<int:pk>/retry/", JobRetry.as_view(), name="job-retry"),
]
