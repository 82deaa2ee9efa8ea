from django.urls import path

from frontend.rounds import design, planning, results

S = "studies/<slug:slug>/"

urlpatterns = [
    path(S + "design/shown/", design.shown, name="shown"),
    path(S + "design/rounds/", design.round_list, name="rounds"),
    path(S + "design/rounds/new/", design.new_round, name="new-round"),
    path(S + "design/rounds/<int:number>/", design.shown, name="round"),
    path(S + "design/plan/", planning.size_plan, name="size-plan"),
    path(S + "results/accuracy/", results.accuracy, name="results-accuracy"),
    path(S + "results/rounds/", results.across_rounds, name="results-rounds"),
    path(S + "results/subgroups/", results.subgroups, name="results-subgroups"),
]
