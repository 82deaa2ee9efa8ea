from django.urls import path

from frontend.adjudication import views

urlpatterns = [
    path("studies/<slug:slug>/adjudicate/", views.adjudicate, name="adjudicate"),
    path("studies/<slug:slug>/adjudicate/decisions/", views.decisions, name="decisions"),
    path("studies/<slug:slug>/adjudicate/doubted/", views.doubted, name="doubted"),
]
