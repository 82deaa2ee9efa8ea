"""What must hold for any study."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from concordance import analyze, compare
from concordance.truth.dawid_skene import fit_dawid_skene
from concordance.votes import collect_votes
from tests.concordance.studies import BINARY, label_set, scale, study

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
quick = settings(max_examples=60, derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
QUESTIONS = (BINARY, scale("nominal", "abc"), scale("ordinal", "abcd"))


@st.composite
def studies(draw, questions=QUESTIONS):
    question = draw(st.sampled_from(questions))
    symbols = st.sampled_from([*map(str, range(len(question.levels))), "-", "?"])
    table = draw(arrays("U1", (draw(st.integers(2, 7)), draw(st.integers(1, 12))), elements=symbols, fill=st.nothing()))
    *first, repeat = map("".join, table)
    repeat = "".join("-" if earlier == "-" else symbol for earlier, symbol in zip(first[0], repeat, strict=True))
    return study(question, {"A": repeat} if draw(st.booleans()) else None, **dict(zip("ABCDEF", first, strict=False)))


def walk(value):
    yield value
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from walk(item)


def overall(analysis):
    question = analysis.questions["Q"]
    estimates = (question.fleiss_kappa, question.gwet_ac1, question.krippendorff_alpha, question.percent_agreement)
    numbers = [number for e in estimates for number in (e.value, e.se, *(e.ci or ()))]
    return [*numbers, question.cohen_summary.mean, question.dawid_skene.log_likelihood]


@quick
@given(studies(), st.booleans())
def test_json_is_strict_and_whatever_is_missing_says_why(labels, anchor):
    reference = label_set("10-1", labels.protocol.questions[0])
    analysis = analyze(labels, reference=reference, anchor=anchor, seniority={"A": 3, "B": 2, "C": 2})
    found = [analysis.to_dict(), compare(analysis.consensus["auto"].label_set(), reference).to_dict()]
    assert json.loads(json.dumps(found, allow_nan=False)) == found
    for item in walk(found):
        assert type(item) in (dict, list, str, int, float, bool, type(None))
        if isinstance(item, dict) and {"ci", "value"} <= item.keys():
            assert item["ci"][0] <= item["value"] <= item["ci"][1] <= 1 if item["ci"] else item["reason"]


@quick
@given(studies(), st.randoms())
def test_row_order_changes_nothing(labels, random):
    order = random.sample(range(len(labels.image)), len(labels.image))
    columns = {name: getattr(labels, name)[order] for name in ("image", "rater", "occasion", "answers")}
    assert analyze(replace(labels, **columns)).to_dict() == analyze(labels).to_dict()


@quick
@given(studies(QUESTIONS[:2]), st.integers(0, 1000))
def test_names_and_order_of_raters_images_and_classes_change_nothing(labels, seed):
    sizes = (len(labels.raters), len(labels.images), len(labels.protocol.questions[0].levels))
    rater, image, level = map(np.random.default_rng(seed).permutation, sizes)
    recode = np.array([*level, -2, -1], dtype=np.int16)
    renamed = replace(labels, rater=rater[labels.rater], image=image[labels.image], answers=recode[labels.answers])
    before, after = analyze(labels), analyze(renamed)
    assert overall(after) == pytest.approx(overall(before), abs=1e-7)
    for method, consensus in before.consensus.items():
        assert np.array_equal(after.consensus[method].answers[image], recode[consensus.answers])
        assert after.consensus[method].probability[image] == pytest.approx(consensus.probability, nan_ok=True)


@quick
@given(studies())
def test_the_likelihood_never_falls(labels):
    votes = collect_votes(labels, 0)
    if len(votes.weight):
        assert np.diff(fit_dawid_skene(votes, 60, tolerance=-np.inf).history).min() > -1e-8
