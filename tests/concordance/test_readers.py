"""Obuchowski-Rockette, planning and subgroups, against published values, plain recomputation and simulation."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest

from concordance.errors import InputError
from concordance.from_json import from_json
from concordance.labels import Labels
from concordance.planning.plans import AucDifference, KappaInterval, KappaTest, Plan, plan
from concordance.protocol import Protocol, Question
from concordance.readers.accuracy import analyze_readers, paired_figures
from concordance.readers.agreement import Ballots, agreement_by, kappa_difference
from concordance.readers.grouping import group_by
from concordance.readers.jackknife import jackknifed
from concordance.readers.obuchowski_rockette import Variances, compare, compare_apart
from concordance.readers.ratings import MEASURES, Ratings, Reads
from concordance.readers.subgroups import accuracy_by
from concordance.to_json import to_json
from tests.commands import printed_by
from tests.shared_data import shared


def readers(path, *flags):
    return json.loads(printed_by("readers", path, "--truth-column", "truth", *flags, "--json"))


def planned(*flags):
    return json.loads(printed_by("plan", *flags, "--json"))


@pytest.fixture(scope="module")
def van_dyke():
    with shared("mrmc/vandyke.csv").open() as file:
        return list(csv.DictReader(file))


def written(tmp_path, rows, name="table.csv", **options):
    with (tmp_path / name).open("w", newline="", encoding="utf-8-sig") as file:
        writer = csv.DictWriter(file, list(rows[0]), **options)
        writer.writeheader()
        writer.writerows(rows)
    return tmp_path / name


def test_van_dykes_auc():
    auc = readers(shared("mrmc/vandyke.csv"))["auc"]
    assert [auc["rounds"][name]["value"] for name in "12"] == pytest.approx([0.89704, 0.94084], abs=5e-6)
    assert (auc["f"], auc["df"]) == pytest.approx((4.46, 15.26), abs=5e-3)
    assert auc["p"] == pytest.approx(0.0517, abs=5e-5)
    assert auc["difference"]["ci"] == pytest.approx([-0.08796, 0.00036], abs=5e-6)


def test_van_dykes_sensitivity():
    found = readers(shared("mrmc/vandyke.csv"), "--threshold", 3)["sensitivity"]
    assert [found["rounds"][name]["value"] for name in "12"] == pytest.approx([0.82222, 0.92], abs=5e-6)
    assert (found["f"], found["df"], found["p"]) == pytest.approx((6.689493, 15.71732, 0.020088), abs=5e-6)
    assert found["difference"]["ci"] == pytest.approx([-0.178037, -0.017519], abs=5e-7)


def test_frankens_auc_whose_covariance_is_clamped():
    auc = readers(shared("mrmc/franken.csv"))["auc"]
    assert auc["variances"]["cov2"] < auc["variances"]["cov3"]
    assert auc["difference"]["value"] == pytest.approx(0.010855, abs=5e-7)
    assert (auc["f"], auc["df"]) == pytest.approx((4.69, 3.00), abs=5e-3)
    assert auc["p"] == pytest.approx(0.1188, abs=5e-5)
    assert auc["difference"]["ci"] == pytest.approx([-0.00509, 0.02680], abs=5e-6)


@pytest.mark.parametrize(
    ("pilot", "raters", "images", "effect", "power"),
    [("vandyke", 10, 165, 0.0438, 0.80542), ("franken", 6, 121, 0.05, 0.80045)],
)
def test_power_from_a_pilot(pilot, raters, images, effect, power):
    found = planned(
        "auc", "--pilot", shared(f"mrmc/{pilot}.csv"), "--raters", raters, "--images", images, "--effect", effect
    )
    assert found["reached"] == pytest.approx(power, abs=1e-5)
    assert found["needed"] <= images


@pytest.mark.parametrize(("raters", "to_test", "for_an_interval"), [(2, 191, 397), (4, 81, 154)])
def test_images_for_kappa(raters, to_test, for_an_interval):
    shared_flags = ("--prevalence", 0.3, "--raters", raters)
    assert planned("kappa-test", "--kappa", 0.6, "--null", 0.4, *shared_flags)["needed"] == to_test
    assert (
        planned("kappa-interval", "--kappa", 0.4, "--lower", 0.3, "--upper", 0.5, *shared_flags)["needed"]
        == for_an_interval
    )


@pytest.mark.parametrize(
    "aim",
    [
        KappaTest(0.5, 0.5, 0.3),
        KappaTest(0.6, 0.4, 30),
        KappaTest(float("nan"), 0.4, 0.3),
        KappaInterval(0.6, 0.3, 0.5, 0.3),
        AucDifference(0.05, Variances(100, 0, 0.001, 0.002, 0, 0)),
    ],
)
def test_a_plan_refuses_what_makes_no_sense(aim):
    with pytest.raises(InputError):
        plan(aim, 4)


def test_a_plan_says_when_no_number_of_images_will_do_and_is_read_back(tmp_path):
    found = plan(AucDifference(0.01, Variances(100, 0.001, 0.001, 0.0003, 0.0003, 0.0002)), 3)
    assert found.needed is None
    assert from_json(Plan, to_json(found)) == found
    said = printed_by(
        "plan",
        "auc",
        "--variances",
        100,
        0.001,
        0.001,
        0,
        0,
        0,
        "--effect",
        0.01,
        "--raters",
        3,
        "--plot",
        tmp_path / "p.svg",
    )
    assert "not even 100,000 images" in said
    assert (tmp_path / "p.svg").read_text().count("<polyline") >= 4


def simulated(rng, *, readers=5, cases=60, rounds=2, of_readers=0.03, copies=1):
    """Roe and Metz's (1997) model, with no difference between rounds. Each case may be read in `copies` pictures."""
    truth = np.arange(cases) < cases // 2
    shapes = {(1, 1, cases): 0.3, (rounds, 1, cases): 0.3, (1, readers, cases): 0.2, (rounds, readers, cases): 0.2}
    score = 1.5 * truth + sum(rng.normal(0, variance**0.5, shape) for shape, variance in shapes.items())
    for shape in ((1, readers, 2), (rounds, readers, 2)):
        score = score + rng.normal(0, of_readers**0.5, shape)[..., truth.astype(int)]
    score, truth, image = score.repeat(copies, axis=2), truth.repeat(copies), np.arange(cases * copies, dtype=np.int32)
    by_round = {
        str(t): {f"R{j}": Reads(image, own, own > 0.75, (own > 0.75) == truth) for j, own in enumerate(every)}
        for t, every in enumerate(score)
    }
    return Ratings(truth.astype(np.int8), image // copies, by_round)


def p_of(ratings, measure="auc"):
    return compare(list(paired_figures(ratings, measure, list(ratings.rounds.values())).values()), ratings.cluster).p


def thinned(rng, ratings):
    rounds = {
        name: {rater: reads.only(rng.random(len(reads.image)) > 0.15) for rater, reads in own.items()}
        for name, own in ratings.rounds.items()
    }
    return replace(ratings, rounds=rounds)


@pytest.mark.slow
@pytest.mark.parametrize("design", ["complete", "three rounds", "incomplete", "two pictures a lesion", "sensitivity"])
def test_the_test_of_rounds_rejects_3_to_7_percent_of_true_nulls(design):
    rng, options = (
        np.random.default_rng(17),
        {"rounds": 3} if design == "three rounds" else {"copies": 2} if "two" in design else {},
    )
    studies = (simulated(rng, **options) for _study in range(1500))
    if design == "incomplete":
        studies = (thinned(rng, study) for study in studies)
    assert 0.03 <= np.mean([p_of(study, design if design in MEASURES else "auc") < 0.05 for study in studies]) <= 0.07


@pytest.mark.slow
def test_different_readers_in_each_round_keep_the_level():
    rng, rejected = np.random.default_rng(3), []
    for _study in range(1000):
        ratings = simulated(rng, readers=10)
        figures = [
            [jackknifed("auc", reads, ratings.truth) for reads in own.values()] for own in ratings.rounds.values()
        ]
        rejected.append(compare_apart(figures[0][:5], figures[1][5:], ratings.cluster).p < 0.05)
    assert 0.03 <= np.mean(rejected) <= 0.07


@pytest.mark.parametrize("measure", MEASURES)
def test_the_jackknife_equals_leaving_each_case_out(measure):
    ratings = simulated(np.random.default_rng(1), cases=14)
    reads = ratings.rounds["0"]["R0"]
    reads = replace(reads, score=reads.score.round())
    found = jackknifed(measure, reads, ratings.truth)
    left_out = [jackknifed(measure, reads.only(reads.image != image), ratings.truth).value for image in found.image]
    assert found.value + found.change == pytest.approx(left_out)


def test_an_incomplete_design_is_compared_on_pairs_and_says_what_is_missing(van_dyke, tmp_path):
    def gone(row, rounds="2"):
        return row["treatment"] in rounds and (
            row["reader"] == "5" or (row["reader"] == "1" and int(row["case"]) % 10 == 0)
        )

    path = written(tmp_path, [row for row in van_dyke if not gone(row)])
    found, paired = (
        readers(path),
        readers(written(tmp_path, [row for row in van_dyke if not gone(row, "12")], "pairs.csv")),
    )
    assert found["auc"]["difference"] == paired["auc"]["difference"]
    assert found["missing"] == [
        {"rater": "1", "round": "2", "images": 11, "has_none": False},
        {"rater": "5", "round": "2", "images": 114, "has_none": True},
    ]
    assert "1 lacks 11 in “Round 2”; 5 lacks all in “Round 2”" in " ".join(printed_by("readers", path).split())


def test_readers_who_each_took_one_round_are_compared_as_two_groups(van_dyke, tmp_path):
    rows = [row for row in van_dyke if (row["treatment"] == "1") == (row["reader"] in "12")]
    contrast = readers(written(tmp_path, rows))["auc"]["contrasts"][0]
    assert (contrast["pairing"], contrast["readers"]) == ("other-readers", 5)


def test_a_table_as_people_save_it_gives_the_same(van_dyke, tmp_path):
    rows = [
        {
            "Image": f"c{row['case']}.jpg",
            "Doctor": f"Dr {row['reader']} ",
            "Arm": {"1": "Unaided", "2": "Aided"}[row["treatment"]],
            "Truth": {"0": "nevus", "1": "Melanoma"}[row["truth"]],
            "Score": f"{int(row['rating']) / 5:.1f}".replace(".", ","),
        }
        for row in reversed(van_dyke)
    ]
    found = readers(written(tmp_path, rows, delimiter=";"), "--positive", "melanoma", "--threshold", 0.6)
    assert list(found["auc"]["rounds"]) == ["Unaided", "Aided"]
    assert (found["auc"]["p"], found["sensitivity"]["p"]) == pytest.approx((0.0517, 0.020088), abs=5e-5)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: [*rows, rows[0]], "same image, rater and round"),
        (lambda rows: [{**rows[0], "truth": "1"}, *rows[1:]], "different values for image 1"),
        (lambda rows: [{**rows[0], "rating": "high"}, *rows[1:]], 'Row 2, column E .*"high" is not a number'),
        (lambda rows: [{**rows[0], "truth": "maybe"}, *rows[1:]], "neither yes nor no"),
        (lambda rows: [{**rows[0], "treatment": ""}, *rows[1:]], "the round is blank"),
        (lambda rows: [{**row, "truth": "0"} for row in rows], "No case is positive"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(van_dyke, tmp_path, change, cause):
    with pytest.raises(InputError, match=cause):
        readers(written(tmp_path, change(van_dyke)))


def test_calls_with_confidence_a_model_and_subgroups_from_files(van_dyke, tmp_path):
    rows = [
        {
            **{name: row[name] for name in ("reader", "treatment", "case", "truth")},
            "answer": "yes" if int(row["rating"]) >= 3 else "no",
            "confidence": {"1": 2, "2": 1, "3": 1, "4": 2, "5": 3}[row["rating"]],
            "skin": "dark" if int(row["case"]) % 12 == 0 else "I-II" if int(row["case"]) % 2 else "III",
            "years": 3 * int(row["reader"]),
        }
        for row in van_dyke
    ]
    model = [
        {"image": row["case"], "p": int(row["rating"]) / 5.5}
        for row in van_dyke
        if row["reader"] + row["treatment"] == "42"
    ]
    found = readers(
        written(tmp_path, rows),
        "--model",
        written(tmp_path, model, "net.csv"),
        "--by",
        "skin",
        "--by",
        "years",
        "--cut",
        7,
    )
    assert (found["auc"]["p"], found["sensitivity"]["p"]) == pytest.approx((0.0517, 0.020088), abs=5e-5)
    assert found["models"][0]["auc"] == next(
        each["auc"] for each in found["readers"] if (each["name"], each["round"]) == ("4", "2")
    )
    assert found["auc"]["against_models"][1]["difference"]["value"] == pytest.approx(
        0.94084 - found["models"][0]["auc"]["value"], abs=5e-6
    )
    mended = sum(
        (int(a["rating"]) >= 3) != (a["truth"] == "1") and (int(b["rating"]) >= 3) == (b["truth"] == "1")
        for a, b in zip(van_dyke[::2], van_dyke[1::2], strict=True)
    )
    assert found["changes"][0]["overall"]["wrong_to_right"] == mended
    by_skin, by_years = (each["splits"][0]["groups"] for each in found["subgroups"])
    assert [(group["name"], group["is_small"]) for group in by_skin] == [
        ("I-II", False),
        ("dark", True),
        ("III", False),
    ]
    assert by_skin[1]["difference"]["value"] is None
    assert by_skin[2]["difference"]["value"] == pytest.approx(
        by_skin[2]["estimate"]["value"] - by_skin[0]["estimate"]["value"]
    )
    assert [(group["name"], group["is_small"]) for group in by_years] == [("≥ 7", False), ("< 7", True)]


def test_a_single_reader_and_a_single_round_give_what_they_can():
    one = analyze_readers(simulated(np.random.default_rng(0), readers=1))
    assert "that reader alone" in one.auc.difference.reason
    assert one.auc.variances is None
    alone = analyze_readers(simulated(np.random.default_rng(0), rounds=1))
    assert (alone.auc.p, alone.changes, alone.missing) == (None, [], [])
    assert alone.auc.rounds["0"].value == pytest.approx(np.mean([each.auc.value for each in alone.readers]))


def panel(rng, images=120, raters=8):
    """Simulated raters of differing skill, drawn from one population."""
    truth, skill = rng.random(images) < 0.4, rng.uniform(0.75, 0.95, raters)
    answers = (rng.random((images, raters)) < skill) == truth[:, None]
    image, rater = (each.ravel().astype(np.int32) for each in np.indices(answers.shape))
    names = (tuple(map(str, range(count))) for count in answers.shape)
    return Labels(Protocol((Question("Q"),)), *names, image, rater, 0 * image, answers.reshape(-1, 1).astype(np.int16))


def test_kappa_without_an_image_or_a_rater_equals_a_fresh_one():
    ballots = Ballots.of(panel(np.random.default_rng(2), images=15, raters=4), "Q")
    ballots = ballots.only(np.random.default_rng(2).random(len(ballots.image)) < 0.8)
    assert ballots.without_each_image() == pytest.approx(
        [ballots.only(ballots.image != at).kappa.value for at in range(15)]
    )
    assert ballots.without_each_rater() == pytest.approx(
        [ballots.only(ballots.rater != at).kappa.value for at in range(4)]
    )
    assert kappa_difference(ballots, ballots).value == 0


@pytest.mark.slow
@pytest.mark.parametrize("of_raters", [False, True])
def test_groups_that_are_alike_seldom_seem_to_differ(of_raters):
    rng, clear = np.random.default_rng(5), []
    halves = group_by("half", ["a", "b"] * (4 if of_raters else 60))
    for _study in range(500):
        ratings = simulated(rng, readers=8, cases=120, rounds=1)
        splits = [
            *agreement_by(panel(rng), halves, of_raters=of_raters),
            *accuracy_by(ratings, halves, ["auc"], ratings.raters if of_raters else None),
        ]
        clear.append(
            [not split.groups[1].difference.ci[0] <= 0 <= split.groups[1].difference.ci[1] for split in splits]
        )
    assert (np.mean(clear, axis=0) <= 0.075).all()


def test_fields_are_grouped_as_people_type_them():
    grouping = group_by("tone", ["II", "ii ", "V", "", "NA", "II"])
    assert ({name: int(mask.sum()) for name, mask in grouping.groups.items()}, grouping.unknown) == (
        {"II": 3, "V": 1},
        2,
    )
    assert list(group_by("type", ["1", "2.0", "2", "3"]).groups) == ["2", "1", "3"]
    assert set(group_by("years", ["2", "2", "2", "20"], is_amount=True).groups) == {"< 20", "≥ 20"}
