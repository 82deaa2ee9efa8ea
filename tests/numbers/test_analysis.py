"""A number question beside the others, from files."""

import csv
import json
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy import stats

import concordance
from concordance import BCC_PROTOCOL, METHODS, STATUSES, InputError, Labels, Protocol, Question
from concordance.truth.adaptive import readings_wanted
from concordance.truth.inference import certainty_of
from tests.commands import printed_by
from tests.factories import RECONSTRUCTED

SIZE = Question("size", "number", label="Diameter", settings={"unit": "mm"})
ALONE = Protocol((SIZE,))
TABLE = b"image,Ana,Ben,Cy\na,1.1,2.2,\nb,4,9,5\nc,0,0,?\nd,,7,\ne,?,?,?\n"
REFERENCE = b"image,size\na,2\nb,4\nc,0.5\n"


@pytest.fixture
def labels():
    return concordance.read_labels(TABLE, protocol=ALONE).labels


@pytest.fixture
def reference():
    return concordance.read_label_set(REFERENCE, protocol=ALONE).label_set


@pytest.mark.parametrize("method", METHODS)
def test_the_consensus_is_the_median_by_every_method_and_has_no_probability(labels, reference, method):
    truth = concordance.infer(labels, method, anchor=reference)
    assert [SIZE.answers.text(code) for code in truth.answers[:, 0]] == ["1.65", "5", "0", "7", ""]
    assert [STATUSES[at] for at in truth.status[:, 0]] == ["inferred", "inferred", "unanimous", "single", "unread"]
    assert np.isnan(truth.probability).all()
    assert not truth.anchored


def test_differences_are_in_the_unit(labels, reference):
    found = concordance.analyze(labels, reference=reference).questions["size"]
    assert (found.images, found.answers, found.cannot_assess) == (4, 8, 4)
    gaps = [np.mean([abs(a - b) for a, b in combinations(row, 2)]) for row in ([1.1, 2.2], [4, 9, 5], [0, 0])]
    assert found.mean_absolute_difference.value == pytest.approx(np.mean(gaps))
    assert found.against_reference.mean_absolute_difference.value == pytest.approx((0.35 + 1 + 0.5) / 3)
    assert found.raters["Ben"].against_others.mean_difference.value == pytest.approx((1.1 + 4.5 + 0) / 3)
    own = found.raters["Ben"].against_reference.mean_difference
    assert own.ci == pytest.approx(tuple(stats.ttest_1samp([0.2, 5, -0.5], 0).confidence_interval()))
    assert "on only 3 images: too few" in found.summary


def test_repeats_give_no_vote_and_an_icc_of_their_own():
    rows = "".join(f"i{n},Ana,1,{n}\ni{n},Ana,2,{n + n % 2 / 2}\n" for n in range(6))
    labels = concordance.read_labels(f"image,rater,occasion,size\n{rows}".encode(), protocol=ALONE).labels
    analysis = concordance.analyze(labels, pool_repeats=True)
    assert [SIZE.answers.value(code) for code in analysis.consensus["auto"].answers[:, 0]] == list(range(6))
    assert analysis.questions["size"].icc.value is None
    assert analysis.questions["size"].raters["Ana"].intra_rater_icc.n == 6


def test_no_readings_give_strict_json():
    none = np.empty(0, dtype=np.int32)
    found = concordance.analyze(Labels(ALONE, (), (), none, none, none, np.empty((0, 1), dtype=np.int64)))
    assert "no ICC. Fewer than two images" in json.dumps(found.to_dict(), allow_nan=False)


@pytest.fixture(scope="module")
def with_and_without():
    plain = concordance.read_labels(RECONSTRUCTED / "labels.csv", protocol=BCC_PROTOCOL).labels
    sizes = (plain.image % 17 + np.random.default_rng(0).normal(size=len(plain.image))).round(1)
    answers = np.column_stack([list(map(SIZE.answers.parse, sizes)), plain.answers])
    return replace(
        plain, protocol=replace(BCC_PROTOCOL, questions=(SIZE, *BCC_PROTOCOL.questions)), answers=answers
    ), plain


def test_it_changes_no_other_figure_and_has_no_kappa(with_and_without):
    both, plain = (concordance.analyze(labels).to_dict() for labels in with_and_without)
    size = both["questions"].pop("size")
    assert both == plain
    assert not any(word in json.dumps(size) for word in ("kappa", "κ", "band", "probab"))
    assert size["summary"].startswith("Diameter: ICC(2,1) 0.96 on 204 images, with a 95% interval of 0.95 to 0.97.")


def test_it_asks_for_no_more_readings(with_and_without):
    def wanted(labels):
        auto = concordance.infer(labels)
        return readings_wanted(labels, auto.status, certainty_of(auto, auto), least=2, enough=0.9).tolist()

    assert wanted(with_and_without[0]) == wanted(with_and_without[1])


def test_compare_passes_it_over_or_says_why_not(with_and_without, reference):
    both, plain = (
        concordance.compare(*(concordance.rater_label_set(labels, name) for name in ("D1", "D4"))).to_dict()
        for labels in with_and_without
    )
    assert both["questions_passed_over"] == ["size"]
    assert both["questions"] == plain["questions"]
    with pytest.raises(InputError, match="share only size"):
        concordance.compare(reference, reference)


def test_a_reference_that_was_read_as_something_else_is_refused(labels):
    as_probabilities = concordance.read_label_set(b"image,size\na,0.2\nb,0.7\n").label_set
    with pytest.raises(InputError, match="Read both by one protocol"):
        concordance.analyze(labels, reference=as_probabilities)


def test_the_command_prints_it_and_writes_a_consensus_that_reads_back(tmp_path):
    table, reference, protocol, out = (tmp_path / name for name in ("l.csv", "r.csv", "p.json", "out.csv"))
    table.write_bytes(TABLE)
    reference.write_bytes(REFERENCE)
    protocol.write_text('{"questions": [{"key": "size", "kind": "number"}]}')
    printed = printed_by("analyze", table, "--protocol", protocol, "--reference", reference, "--consensus", out)
    assert "ICC(2,1)" in printed
    assert "against the reference" in printed
    assert not any(word in printed.lower() for word in ("kappa", "majority", "auto"))
    assert list(csv.reader(out.read_text().splitlines()))[1] == ["a", "size", "1.65", "", "inferred"]
    assert SIZE.answers.value(concordance.read_label_set(out, protocol=ALONE).label_set.answers[0, 0]) == 1.65
    with pytest.raises(InputError, match="right or wrong"):
        printed_by("ability", table, "--protocol", protocol, "--reference", reference)


def test_compare_finds_no_kappa_in_measurements():
    table = "image,size,BCC\n" + "".join(f"i{at},{at + 1.5},{at % 2}\n" for at in range(8))
    found = concordance.compare(*(concordance.read_label_set(table.encode()).label_set for _ in "ab"))
    assert (list(found.questions), found.questions_passed_over) == (["BCC"], ("size",))


@pytest.mark.parametrize(
    ("biases", "images", "named"),
    [
        ((0, 0, 3), 30, "R2"),
        ((0, 0, -3), 30, "R2"),
        ((0, 0, 3), 19, None),
        ((0, 3), 30, None),
        ((-3, 0, 3), 30, None),
        ((0, 0, 0), 30, None),
    ],
)
def test_a_rater_is_named_only_if_they_alone_are_clearly_off(biases, images, named):
    rng = np.random.default_rng(0)
    rows = [
        f"i{at},R{who},{10 + at + bias + rng.normal():.1f}\n" for at in range(images) for who, bias in enumerate(biases)
    ]
    labels = concordance.read_labels(("image,rater,size\n" + "".join(rows)).encode(), protocol=ALONE).labels
    found = concordance.analyze(labels).questions["size"]
    assert found.furthest_rater == named
    assert (f"{'higher' if biases[-1] > 0 else 'lower'} than the others" in found.summary) == bool(named)
