"""Each sentence and count of the Overview, beside a study in which it would be false."""

import lxml.html
import pytest

from annotations.studies.services import assignments, members, readings, studies
from annotations.studies.tally import Tally
from tests.factories import (
    add_member,
    add_pictures,
    client_for,
    import_labels,
    make_study,
    make_user,
    next_assignment,
    read_all,
    submit,
)
from tests.writes.forms import forms_on, said

pytestmark = pytest.mark.django_db

URL = "/studies/bcc/"


def words(user="manager", url=URL):
    main = lxml.html.fromstring(client_for(user).get(url).text).find(".//main")
    for hidden in main.xpath(".//*[@hidden]"):
        hidden.drop_tree()
    return " ".join(main.text_content().split())


def move(study, *moves):
    for name in moves:
        studies.MOVES[name](study=study, actor=make_user("manager"))


def flag(assignment):
    readings.submit_reading(assignment=assignment, answers={}, flag="Blurred")


def test_readings_are_those_of_the_results_and_the_rest_are_named():
    study = make_study(pictures=3, repeat_percent=100, repeat_gap_days=0)
    add_pictures(study, ["lesson"], training=True)
    ana, ben, cho = (add_member(study, name) for name in ("ana", "ben", "cho"))
    read_all(ana)
    read_all(ben)
    members.exclude_rater(member=ben, reason="Left", actor=make_user("manager"))
    lesson, blurred, in_time, late = assignments.next_assignments(member=cho, count=4).assignments
    submit(lesson)
    flag(blurred)
    submit(in_time)
    import_labels(study, "image,rater,BCC\nelsewhere,D1,1\n")
    move(study, "close")
    submit(late)
    flag(in_time)
    submit(blurred)
    assert client_for("manager").get(URL).context["tally"] == Tally(5, 3, 2, 1, 1, 7, other_rounds=0, submitted=19)
    assert "Raters 3 Readings 5" in words()
    assert "3 repeats, 2 in training, 1 flagged, 1 too late, 7 by excluded raters." in words()


def test_a_plain_study_has_one_count_and_nothing_to_attend_to():
    read_all(add_member(make_study(pictures=2), "ana"))
    assert "Readings 2" in words()
    assert "The rest" not in words()
    assert not said(client_for("manager").get(URL))


def test_flags_show_until_they_are_taken_back():
    study = make_study(pictures=1)
    read = [next_assignment(add_member(study, name)) for name in ("ana", "ben")]
    for assignment in read:
        flag(assignment)
    assert "1 image is flagged as unusable." in words()
    assert "flagged" not in words("ana")
    for assignment in read:
        submit(assignment)
    assert "flagged" not in words()


def test_the_rater_and_the_manager_are_told_of_late_readings():
    study = make_study(pictures=2)
    first, second = assignments.next_assignments(member=add_member(study, "ana"), count=2).assignments
    add_member(study, "ben")
    move(study, "close")
    submit(first)
    assert "1 of your readings or corrections arrived after" in words("ana")
    assert "not counted" not in words("ben")
    assert "It is kept, but not counted. Reopening the study would count 1." in words()
    move(study, "reopen")
    assert "arrived after" not in words() + words("ana")
    move(study, "unblind", "close")
    submit(second)
    assert "1 reading or correction arrived after" in words()
    assert "would count" not in words()
    assert "count if you reopen" not in words()
    assert client_for("ana").get("/api/v1/studies/bcc/next/").json()["late"] == 1


@pytest.mark.parametrize("mode", ["fixed", "adaptive"])
def test_too_few_raters_are_pointed_out_unless_earlier_readings_make_up_for_them(mode):
    study = make_study(pictures=2, mode=mode, readings_per_image=3)
    add_member(study, "ana")
    add_member(study, "ben")
    assert "2 images cannot be completed. Readings asked for each image: 3. Raters who can read: 2." in words()
    import_labels(study, "image,rater,BCC\nimage1,D1,1\n")
    assert "1 image cannot be completed." in words()
    user = add_member(study, "cho").user
    assert "cannot be completed" not in words()
    user.is_active = False
    user.save()
    assert "1 image cannot be completed." in words()
    assert "cho Cannot sign in" in words()


def test_it_names_the_rater_whose_share_is_awaited():
    study = make_study(pictures=4, mode="fixed", readings_per_image=1)
    ana, ben = add_member(study, "ana"), add_member(study, "ben")
    assert "waiting for" not in words()
    read_all(ana)
    assert "the study is waiting for ben." in words()
    read_all(ben)
    assert "waiting for" not in words()


def test_it_offers_no_takeover_that_nobody_could_make():
    study = make_study(pictures=2, mode="fixed", readings_per_image=2)
    ana, _ben = add_member(study, "ana"), add_member(study, "ben")
    read_all(ana)
    assert "take over" not in words()


def test_a_rater_is_told_only_what_holds_for_them():
    study = make_study(pictures=1)
    ana, manager = add_member(study, "ana"), add_member(study, "manager")
    assert "You cannot see the other raters' answers" in words("ana")
    assert "You cannot see" not in words()
    members.record_look(manager)
    assert "since then are marked as not blind" in words()
    assert "you resume" in words("ana")
    members.exclude_rater(member=ana, reason="Left", actor=manager.user)
    assert "you resume" not in words("ana")
    move(study, "close")
    assert "you resume" not in words()


def test_no_count_sets_repeats_apart_for_someone_who_rates_blind():
    study = make_study(pictures=2, repeat_percent=100, repeat_gap_days=0)
    read_all(add_member(study, "manager"))
    add_member(study, "ana")
    assert "Submitted 4" in words()
    assert "2 repeats" not in words()
    assert "2 images" not in words("ana", "/studies/")
    assert "You have read 0 of about 4" in words("ana")
    move(study, "unblind")
    assert "2 repeats" in words()
    assert "2 images" in words("ana", "/studies/")


def test_a_study_that_a_colleague_reopened_is_not_unblinded_from_an_old_page():
    study = make_study(pictures=1)
    move(study, "close")
    client = client_for("manager")
    unblind = next(form for form in forms_on(client.get(URL)) if form.data.get("move") == "unblind")
    move(study, "reopen")
    unblind.send()
    assert "The study has been reopened." in said(client.get(URL))
    study.refresh_from_db()
    assert study.unblinded_at is None
