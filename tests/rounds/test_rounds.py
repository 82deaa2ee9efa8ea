"""Later rounds: what is handed out and when, what is shown, and what is locked."""

import json
import random

import pytest

from annotations.errors import Conflict
from annotations.rounds.opening import open_round
from annotations.studies.models import Advice, Assignment, Reading
from annotations.studies.progress import progress_of
from annotations.studies.rounds import rounds_of
from annotations.studies.services import images, rounds, studies
from concordance.errors import InputError
from tests import factories
from tests.releases.support import build, opened
from tests.rounds.support import (
    Rater,
    add_details,
    aided_study,
    assert_counters_hold,
    delphi,
    exported,
    fresh,
    let_pass,
    manager,
)

pytestmark = pytest.mark.django_db


def test_advice_follows_each_case_at_once_and_only_after_the_answer_is_locked():
    ana = Rater(aided_study(), "ana")
    batch = ana.next()
    assert (len(batch["assignments"]), batch["total"]) == (3, 6)
    assert "advice" not in json.dumps(batch)
    first = batch["assignments"][0]
    then = ana.put(first, {"PN": 1}, submission_id="a").json()["then"]
    assert then["advice"] == {"BCC": {"answer": 1, "probability": 0.9}}
    assert (then["own"]["answers"]["PN"], then["after"], then["round"]["name"]) == (1, first["id"], "Aided")
    assert ana.next()["assignments"][0] == then
    assert ana.put(first, {"PN": 1}, submission_id="a").json()["then"] == then

    assert ana.put(first, {"BCC": 1}, submission_id="b").status_code == 409
    assert ana.put(first, flag="Blurred").status_code == 409
    assert ana.put(then, {"BCC": 1}).json()["blind"] is False
    assert ana.put(then, {"BCC": 0}).json()["revision"] == 2
    assert [reading["id"] for reading in ana.history()] == [then["id"]]
    assert Reading.objects.get(assignment=first["id"]).blind
    assert_counters_hold(ana.study)


def test_a_flagged_or_unpredicted_case_does_not_come_back():
    study = aided_study()
    factories.add_pictures(study, ["later"])
    ana = Rater(study, "ana")
    by_name = {Assignment.objects.get(pk=each["id"]).image.name: each for each in ana.next()["assignments"]}
    assert [name for name, each in by_name.items() if not each["is_followed"]] == ["later"]
    assert "then" not in ana.put(by_name["later"]).json()
    assert "then" not in ana.put(by_name["image1"], flag="Blurred").json()
    assert len(ana.read_all()) == 4
    assert (ana.next()["done"], ana.next()["total"]) == (6, 6)
    assert "then" in ana.put(by_name["image1"]).json()


def test_a_washout_holds_the_second_look_back_and_hides_the_first():
    study = aided_study(timing="washout", washout_days=14)
    ana = Rater(study, "ana")
    first = ana.read_all()
    assert [each["round"]["number"] for each in first] == [1, 1, 1]
    assert ana.put(first[0], {"PN": 1}).status_code == 200
    let_pass(study, days=13)
    waiting = ana.next()
    assert (waiting["assignments"], waiting["done"], waiting["total"], bool(waiting["repeats_from"])) == (
        [],
        3,
        6,
        True,
    )
    assert ana.history() == []
    assert ana.client.get(first[0]["image_url"]).status_code == 404
    let_pass(study, days=1)
    again = ana.read_all()
    assert {each["name"] for each in again} == {each["name"] for each in first}
    assert all("advice" in each and "own" not in each for each in again)


def test_counterbalanced_raters_alternate_and_the_report_counts_what_was_not_blind():
    study = aided_study(timing="washout", washout_days=7, counterbalanced=True)
    raters = [Rater(study, name) for name in ("ana", "bo", "cy", "di")]
    sessions = [[rater.read_all() for rater in raters]]
    let_pass(study, days=7)
    sessions.append([rater.read_all() for rater in raters])
    assert [[{each["round"]["number"] for each in own} for own in session] for session in sessions] == [
        [{1}, {2}, {1}, {2}],
        [{2}, {1}, {2}, {1}],
    ]
    assert all(
        ("advice" in each) == (each["round"]["number"] == 2) and "own" not in each
        for session in sessions
        for own in session
        for each in own
    )
    assert {row["rater"] for row in exported(study) if row["blind"] == "1"} == {"ana", "cy"}
    assert_counters_hold(study)
    readme = opened(build(study)).read("README.md").decode()
    assert "Of its readings, 6 came after round 2, and so were not blind." in readme
    assert "2 of 4 read round 2 first" in readme


def test_a_delphi_round_has_only_the_disputed_cases_with_anonymous_votes():
    _study, (_ana, bo, _cy) = delphi()
    batch = bo.next()
    (again,) = batch["assignments"]
    assert again["advice"]["BCC"] == {"votes": [{"answer": 0, "count": 2}, {"answer": 1, "count": 1}]}
    assert (again["own"]["answers"]["BCC"], batch["total"]) == (0, 4)
    assert not any(word in json.dumps(batch) for word in ("ana", "cy", "image1"))


def test_a_late_rater_finishes_the_blind_round_before_any_vote_is_shown():
    study, _raters = delphi()
    late = Rater(study, "late")
    assert "advice" not in json.dumps(late.next())
    assert [each["round"]["number"] for each in late.read_all()] == [1, 1, 1, 2]


def test_raters_get_only_the_fields_and_pictures_of_their_round():
    study = factories.make_study()
    factories.add_pictures(study, ["L1_derm", "L1_clinical", "L2_derm"])
    client = factories.client_for("manager")
    client.post("/api/v1/studies/bcc/images/group/", {"pattern": "{case}_{kind}"}, format="json")
    add_details(study, "image,age,patient,history,dx\nL1,61,P-77,Bleeds <b>often</b>,secret-dx\n")
    rounds.change_round(study=study, number=1, actor=manager(), pictures=["close-up"], fields=["age"])
    open_round(study=study, actor=manager(), timing="at-once", pictures=[], fields=["age", "history"])
    ana = Rater(study, "ana")
    batch = ana.next()
    (first,) = batch["assignments"]
    assert (
        [each["kind"] for each in first["pictures"]],
        [each["value"] for each in first["details"]],
        batch["total"],
    ) == (["close-up"], ["61"], 2)
    base = f"/api/v1/assignments/{first['id']}/image/"
    assert [ana.client.get(base + place).status_code for place in ("1/", "2/", "3/")] == [404, 200, 404]
    assert factories.body(ana.client.get(base)) == factories.body(ana.client.get(base + "2/"))
    pages = factories.without_tokens("".join(ana.client.get(f"/studies/bcc/{page}").text for page in ("", "read/")))
    assert not any(word in json.dumps(batch) + pages for word in ("Bleeds", "secret-dx", "P-77", "L1"))
    then = ana.put(first).json()["then"]
    assert (len(then["pictures"]), [each["name"] for each in then["details"]]) == (2, ["age", "history"])
    assert not any(word in json.dumps([then, ana.history()]) for word in ("secret-dx", "P-77", "L1"))
    with pytest.raises(InputError, match="No case has a field called patient"):
        rounds.change_round(study=study, number=1, actor=manager(), fields=["patient"])


def test_designs_that_would_give_wrong_results_are_refused():
    study = factories.make_study(pictures=2, repeat_percent=10)
    with pytest.raises(Conflict, match="blind repeat"):
        open_round(study=study, actor=manager(), timing="at-once")
    studies.update_study(study=study, actor=None, repeat_percent=0)
    Rater(study, "ana").read_all()
    with pytest.raises(Conflict, match="No case is disputed"):
        open_round(study=study, actor=manager(), advice="votes")
    with pytest.raises(Conflict, match="no longer be counterbalanced"):
        open_round(study=study, actor=manager(), timing="washout", washout_days=3, counterbalanced=True)
    open_round(study=study, actor=manager(), timing="at-once")
    for change in ({"repeat_percent": 5}, {"mode": "adaptive"}):
        with pytest.raises(Conflict):
            studies.update_study(study=study, actor=None, **change)
    Rater(study, "ana").next()
    with pytest.raises(Conflict, match="cannot be removed"):
        rounds.remove_round(study=study, number=2, actor=manager())


def test_withdrawn_consent_takes_the_advice_and_the_probability_too():
    study = aided_study()
    Rater(study, "ana").read_all()
    images.withdraw_images(study=study, images=[study.images.get(name="image1")], actor=None)
    assert (Advice.objects.count(), len(exported(study))) == (2, 4)


@pytest.mark.parametrize("seed", range(6))
def test_any_way_of_reading_leaves_one_reading_a_round_and_true_totals(seed):
    rng, timing = random.Random(seed), ["at-once", "washout", "afterwards"][seed % 3]
    study = aided_study(5, timing=timing, washout_days=2, counterbalanced=seed == 1)
    if seed > 2:
        studies.update_study(study=study, actor=None, mode="fixed", readings_per_image=2)
        open_round(study=study, actor=manager(), timing="afterwards")
    raters = [Rater(study, name) for name in ("ana", "bo", "cy")]
    for _move in range(25):
        rater = rng.choice(raters)
        if known := rater.next(rng.randint(1, 4))["assignments"] + rater.history():
            assert (
                rater.put(
                    rng.choice(known), {"BCC": rng.randint(0, 1)}, flag=rng.choice(["", "", "", "Dark"])
                ).status_code
                == 200
            )
        let_pass(study, days=rng.choice([0, 0, 1]))
    for _session in range(3):
        for rater in raters:
            rater.read_all()
        let_pass(study, days=2)
    assert_counters_hold(study)
    assert all(rater.next()["done"] == rater.next()["total"] for rater in raters)
    assert seed > 2 or all(row.done == row.total for row in progress_of(fresh(study)))
    looks = {}
    for reading in Reading.objects.filter(is_current=True).select_related("assignment").order_by("assignment"):
        looks.setdefault((reading.assignment.member_id, reading.assignment.image_id), []).append(reading)
    for own in looks.values():
        assert [each.assignment.follows for each in own] == [False] + [True] * (len(own) - 1)
        assert own[-1].flag or len(own) == len(rounds_of(study))
        assert not any(each.flag for each in own[:-1])


def test_history_is_put_away_for_a_washout_without_the_rater_asking_for_more():
    study = aided_study(timing="washout", washout_days=14)
    ana = Rater(study, "ana")
    first = ana.read_all()[0]
    assert len(ana.history()) == 3
    let_pass(study, days=15)
    assert ana.client.get(f"/api/v1/assignments/{first['id']}/reading/").status_code == 404
    let_pass(study, days=1)
    assert ana.history() == []


def test_a_round_that_comes_afterwards_waits_for_the_whole_washout():
    study = aided_study(timing="washout", washout_days=14)
    open_round(study=fresh(study), actor=manager(), timing="afterwards")
    ana = Rater(study, "ana")
    ana.put(ana.next(1)["assignments"][0])
    let_pass(study, days=10)
    ana.read_all()
    let_pass(study, days=5)
    assert [each["round"]["number"] for each in ana.read_all()] == [2]
    let_pass(study, days=10)
    assert [each["round"]["number"] for each in ana.read_all()] == [2, 2, 3, 3, 3]


def test_delphi_after_counterbalancing_fills_in_the_vote_that_is_on_show():
    study = aided_study(pictures=1, timing="washout", washout_days=1, counterbalanced=True)
    ana, bo = Rater(study, "ana"), Rater(study, "bo")
    for _session in range(2):
        ana.read_all()
        bo.read_all(lambda image, assignment: {"BCC": int(assignment["round"]["number"] == 2)})
        let_pass(study, days=2)
    open_round(study=fresh(study), actor=manager(), advice="votes")
    assert bo.next()["assignments"][0]["own"]["answers"]["BCC"] == 1


def test_a_first_reading_that_arrives_after_a_later_one_is_not_blind():
    study = factories.make_study(pictures=1)
    ana = Rater(study, "ana")
    open_round(study=fresh(study), actor=manager(), timing="imported", name="Aided")
    held = ana.next()["assignments"][0]
    factories.import_labels(fresh(study), "image,rater,round,BCC\nimage1,ana,2,1\n")
    assert ana.put(held).json()["blind"] is False


@pytest.mark.parametrize("page", ["shown", "rounds/new"])
def test_a_manager_who_rates_gets_no_example_of_a_hidden_field(page):
    study = factories.make_study(pictures=1)
    add_details(study, "image,note\nimage1,ulcerated nodule\n")
    client = factories.client_for("manager")
    assert "ulcerated nodule" in client.get(f"/studies/bcc/design/{page}/").text
    study.members.update(is_rater=True)
    assert "ulcerated nodule" not in client.get(f"/studies/bcc/design/{page}/").text


def test_an_adjudicator_sees_the_fields_that_raters_saw_and_no_others():
    study = factories.make_study(pictures=1)
    add_details(study, "image,history,note\nimage1,Grew fast,Ulcerated nodule\n")
    rounds.change_round(study=fresh(study), number=1, actor=manager(), fields=["history"])
    Rater(study, "ana").read_all()
    Rater(study, "bo").read_all(lambda image, assignment: {"BCC": 1})
    factories.run_jobs()
    factories.add_member(study, "judge", "adjudicator")
    page = factories.client_for("judge").get("/studies/bcc/adjudicate/").text
    assert ("Grew fast" in page, "Ulcerated nodule" in page) == (True, False)
