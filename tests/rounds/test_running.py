"""Cases of several pictures, copies, panels, reminders and the plan."""

from datetime import timedelta

import pytest
from django.core import mail
from django.utils import timezone

from annotations.errors import Conflict
from annotations.referrals.services import research
from annotations.studies import selectors
from annotations.studies.models import Member
from annotations.studies.pace import paces_of
from annotations.studies.progress import progress_of
from annotations.studies.rounds import rounds_of
from annotations.studies.services import copying, grouping, panels, reminders, rounds, studies
from annotations.studies.services.grouping import Rule
from concordance.errors import InputError
from tests import factories
from tests.referrals.support import draw, photo, refer
from tests.rounds.support import (
    Rater,
    add_details,
    add_model,
    add_reference,
    aided_study,
    assert_counters_hold,
    exported,
    fresh,
    let_pass,
    manager,
)
from tests.shared_data import shared
from tests.writes.forms import forms_on

pytestmark = pytest.mark.django_db
BY_NAME = Rule(pattern="{case}_{kind}.jpg")


def pictures_of(study):
    return {case.name: [each.kind for each in case.pictures.all()] for case in study.images.order_by("number")}


def test_pictures_are_grouped_by_name_keep_what_is_known_and_can_be_split_again():
    study = factories.make_study()
    factories.add_pictures(study, ["L_1_Clinical", "L_1_derm", "L2_DSC", "alone"])
    add_details(study, "image,age,camera\nL_1_Clinical,61,phone\nL_1_derm,,scope\n")
    add_reference(study, "image,BCC\nL_1_derm,1\nL2,0\n")
    before = {case.name: case.first_file for case in study.images.all()}
    assert grouping.group_cases(study=study, rule=BY_NAME, actor=None).unmatched == ["alone"]
    assert pictures_of(study) == {"L_1": ["dermoscopic", "close-up"], "L2": ["dermoscopic"], "alone": ["dermoscopic"]}
    case = study.images.get(name="L_1")
    assert (case.age, case.private_fields.values, selectors.reference_of(case), study.readable_count) == (
        61,
        {"camera": "phone / scope"},
        {"BCC": "1"},
        3,
    )
    assert selectors.reference_of(study.images.get(name="L2")) == {"BCC": "0"}
    assert selectors.known_images(study)["L_1_derm"] == "L_1"
    assert not grouping.plan_grouping(study, BY_NAME).ready

    factories.add_pictures(study, ["L_1_overview"])
    grouping.group_cases(study=study, rule=BY_NAME, actor=None)
    assert pictures_of(study)["L_1"] == ["dermoscopic", "close-up", "overview"]
    grouping.split_case(image=case, actor=None)
    assert [study.images.get(name=name).first_file for name in ("L_1_Clinical", "L_1_derm")] == [
        before["L_1_Clinical"],
        before["L_1_derm"],
    ]
    assert (fresh(study).readable_count, selectors.reference_of(study.images.get(name="L_1_overview"))) == (
        5,
        {"BCC": "1"},
    )


def test_grouping_never_joins_two_patients_or_touches_a_reading():
    study = factories.make_study()
    factories.add_pictures(
        study, [f"{case}_{kind}" for case in "ABCDE" for kind in ("derm", "macro")] + ["F_derm", "F_uv"]
    )
    add_details(study, "image,patient\nA_derm,p1\nA_macro,p2\n")
    add_reference(study, "image,BCC\nB_derm,1\nB_macro,0\n")
    factories.import_labels(study, "image,rater,BCC\nC_derm,bo,1\nE,bo,1\n")
    add_model(study, {"D_derm": 0.3})
    done = grouping.group_cases(study=fresh(study), rule=BY_NAME, actor=None)
    causes = {"A": "patient", "B": "BCC", "C": "has been read", "D": "predictions", "F": "“uv” is not known"}
    assert {group.name: causes[group.name] in group.problem for group in done.refused} == dict.fromkeys(causes, True)
    assert pictures_of(study)["E"] == ["dermoscopic", "close-up"]
    assert len(exported(study)) == 2
    assert_counters_hold(study)
    with pytest.raises(InputError, match="A pattern has"):
        grouping.plan_grouping(study, Rule(pattern="{case}{kind}"))


def test_a_case_that_a_rater_has_open_is_grouped_only_on_request():
    study = factories.make_study(pictures=2)
    add_details(study, "image,lesion,view\nimage1,L9,clinical: overview\nimage2,L9,dermoscopic\n")
    Rater(study, "ana").next()
    assert not grouping.group_cases(study=study, rule=Rule("lesion"), actor=None).ready
    grouping.group_cases(study=study, rule=Rule("lesion", "view", even_if_reserved=True), actor=None)
    assert pictures_of(study) == {"L9": ["dermoscopic", "overview"]}
    assert_counters_hold(study)


def test_a_referrals_photos_are_one_case_and_its_copy_follows_the_clinic():
    study = factories.make_study()
    referral = refer(consent=True, photos=[photo(), photo(), photo("overview")])
    assert draw(study).images == 1
    copy = copying.copy_study(study=study, title="Again", actor=manager(), with_images=True)
    assert list(pictures_of(study).values()) == list(pictures_of(copy).values()) == [["dermoscopic"] * 2]
    research.leave_studies(referral)
    assert [fresh(each).readable_count for each in (study, copy)] == [0, 0]


@pytest.mark.parametrize(("with_images", "with_team"), [(False, False), (True, False), (True, True)])
def test_a_copy_has_the_design_and_no_reading(with_images, with_team):
    study = aided_study()
    add_details(study, "image,age,tone\nimage1,50,II\n")
    add_reference(study, "image,BCC\nimage1,1\n")
    rounds.change_round(study=study, number=1, actor=manager(), fields=["tone"])
    Rater(study, "ana").read_all()
    copy = copying.copy_study(study=study, title="Again", actor=manager(), with_images=with_images, with_team=with_team)
    assert (copy.protocol, [each.fields for each in rounds_of(copy)], exported(copy)) == (
        study.protocol,
        [["tone"]],
        [],
    )
    assert sorted(copy.members.values_list("name", flat=True)) == ["ana"] * with_team + ["manager"]
    assert fresh(copy).readable_count == 3 * with_images
    if with_images:
        assert selectors.reference_of(copy.images.get(name="image1")) == {"BCC": "1"}
        assert [each["details"][0]["value"] for each in Rater(copy, "ana").read_all() if each["details"]] == ["II"]


@pytest.mark.parametrize("mode", ["everyone", "fixed"])
def test_a_panel_reads_only_its_sets(mode):
    study = factories.make_study(pictures=6, mode=mode)
    add_details(
        study,
        "image,centre\n"
        + "".join(f"image{n},{'North' if n < 3 else 'south' if n == 3 else 'South'}\n" for n in range(1, 6)),
    )
    ana, bo = Rater(study, "ana"), Rater(study, "bo")
    ana.next()
    panels.sets_from_field(study=study, field="centre", actor=manager())
    panels.save_panel(study=study, name="Seville", sets=["South"], raters=[ana.member.pk], actor=manager())
    assert ana.next()["total"] == 3
    assert {each["name"] for each in ana.read_all()} == {"image3", "image4", "image5"}
    assert len(bo.read_all()) == 6
    assert [(each.name, each.cases, each.raters) for each in panels.sets_of(study)] == [
        ("", 1, 1),
        ("North", 2, 1),
        ("South", 3, 2),
    ]
    with pytest.raises(Conflict, match="would be gone"):
        panels.sets_at_random(study=study, count=2, actor=manager())
    assert_counters_hold(study)


def test_random_sets_are_even_and_keep_a_patient_together():
    study = factories.make_study(pictures=12)
    add_details(study, "image,patient\n" + "".join(f"image{n},p{(n - 1) // 2}\n" for n in range(1, 13)))
    panels.sets_at_random(study=study, count=3, actor=manager())
    assert [each.cases for each in panels.sets_of(study)] == [4, 4, 4]
    assert len(set(study.images.values_list("patient", "set_name"))) == 6


def test_new_sets_move_no_case_that_a_panel_read_and_the_report_tells_of_a_change():
    study = factories.make_study(pictures=12)
    ana = Rater(study, "ana")
    add_details(study, "image,centre\n" + "".join(f"image{n},{'AB'[n > 4]}\n" for n in range(1, 13)))
    panels.sets_from_field(study=study, field="centre", actor=manager())
    panel = panels.save_panel(study=study, name="Seville", sets=["A"], raters=[ana.member.pk], actor=manager())
    read = {each["name"] for each in ana.read_all()}
    panels.sets_at_random(study=study, count=2, actor=manager())
    assert set(study.images.filter(name__in=read).values_list("set_name", flat=True)) == {"A"}
    assert [each.cases for each in panels.sets_of(study)] == [6, 6]
    with pytest.raises(InputError, match="too few cases"):
        panels.sets_at_random(study=study, count=10, actor=manager())
    panels.remove_panel(panel=panel, actor=manager())
    report = factories.client_for("manager").get("/studies/bcc/publish/report/", follow=True).text
    assert "own sets of images, changed during reading" in report
    assert "Every rater was offered every image" not in report


def test_a_rater_who_never_began_is_late_after_the_deadline():
    study = factories.make_study(pictures=1, deadline=timezone.localdate() - timedelta(days=1))
    Rater(study, "ana").read_all()
    Rater(study, "bo")
    assert [each.is_late for each in paces_of(study, progress_of(fresh(study)))] == [False, True]


def test_the_finish_follows_the_recent_pace():
    today = timezone.localdate()
    study = factories.make_study(pictures=6, deadline=today + timedelta(days=5))
    ana = Rater(study, "ana")
    for assignment in ana.next(2)["assignments"]:
        ana.put(assignment)
    let_pass(study, days=4)
    pace = paces_of(study, progress_of(fresh(study)))[0]
    assert (pace.finish, pace.is_late, timezone.localdate(pace.last_at)) == (
        today + timedelta(days=8),
        True,
        today - timedelta(days=4),
    )
    let_pass(study, days=20)
    assert paces_of(study, progress_of(study))[0].finish is None


def test_reminders_reach_those_with_work_once_in_the_app_and_by_mail(settings):
    settings.MAIL_CONFIGURED = True
    factories.make_user("ana", email="ana@example.org")
    study = factories.make_study(pictures=2)
    ana, done = Rater(study, "ana"), Rater(study, "done")
    done.read_all()
    studies.update_study(study=study, actor=None, deadline=timezone.localdate() + timedelta(days=8))
    reminders.remind_before_deadlines()
    assert not Member.objects.exclude(reminded_at=None).exists()
    studies.update_study(study=study, actor=None, deadline=timezone.localdate() + timedelta(days=3))
    for _hour in range(2):
        reminders.remind_before_deadlines()
    assert reminders.remind_raters(study=study, actor=manager()) == []
    factories.run_jobs()
    (message,) = mail.outbox
    assert (message.to, "/studies/bcc/read/" in message.body) == (["ana@example.org"], True)
    assert ["Reminder:" in rater.client.get("/studies/").text for rater in (ana, done)] == [True, False]
    ana.put(ana.next()["assignments"][0])
    assert "Reminder:" not in ana.client.get("/studies/bcc/").text


def test_a_plan_from_a_pilots_table_is_cited_by_the_report():
    factories.make_study()
    client = factories.client_for("manager")
    form = next(each for each in forms_on(client.get("/studies/bcc/design/plan/")) if "kappa" in each.data)
    pilot = factories.upload("pilot.csv", shared("mrmc/vandyke.csv").read_bytes())
    page = form.send(name="auc", effect="0.0438", raters="10", pilot=pilot, action="calculate")
    assert "163 images are needed" in page.text
    next(each for each in forms_on(page) if "kappa" in each.data).send(action="save")
    report = client.get("/studies/bcc/publish/report/", follow=True).text
    assert "before any reading. With 10 raters who each read every image, 163 images are needed" in report
    assert "how the numbers of images" not in report
