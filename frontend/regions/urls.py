from django.urls import path

from frontend.regions import adjudication, gallery, importing, locating, results

S = "studies/<slug:slug>/"

urlpatterns = [
    path(S + "results/regions/", results.summary, name="regions"),
    path(S + "results/regions/version/", results.version, name="regions-version"),
    path(S + "results/regions/<int:position>/", results.question, name="regions-question"),
    path(S + "gallery/regions/", gallery.gallery, name="regions-gallery"),
    path(S + "gallery/regions/<int:number>/<int:position>/", gallery.feature, name="regions-feature"),
    path(S + "adjudicate/regions/", adjudication.queue, name="regions-queue"),
    path(S + "adjudicate/regions/<int:number>/<int:position>/", adjudication.decide, name="decide-region"),
    path(S + "design/locate/", locating.locate, name="locate"),
    path(S + "import/marks/", importing.marks, name="import-marks"),
]
