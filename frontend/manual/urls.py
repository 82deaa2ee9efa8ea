from django.urls import path

from frontend.manual import views

urlpatterns = [
    path("manual/", views.manual, name="manual"),
    path("manual/<slug:name>/", views.manual, name="manual"),
]
