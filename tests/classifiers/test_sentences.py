"""Each sentence about an experiment, against test images on which it would be false."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from concordance import compare
from concordance.learning import results
from concordance.learning.conclusions import Contest
from concordance.learning.diagnoses import likeliest
from concordance.learning.evaluation import auc_gain, evaluate, group_counts
from concordance.report.learning import accuracy_sentences, keenness_sentences
from tests.classifiers.support import separate
from tests.concordance.studies import label_set

TRUTH = np.arange(60) % 2
NOISE = np.random.default_rng(0).normal(size=60)
NOT_SHOWN = ["These test images do not show that either model is more accurate."]


def contest(a, b, truth=TRUTH, groups=None, by_reference=True, comparison=None):
    groups = groups or separate(len(truth))
    gain, cases = auc_gain(a, b, truth, groups), min(group_counts(truth, groups))
    question = results.TestedQuestion("BCC", len(truth), truth.sum(), len(truth) * by_reference, gain, cases)
    # The logistic function keeps the order of the scores, and so their AUC.
    evaluations = {name: evaluate(expit(scores), 0.5, truth, groups) for name, scores in (("A", a), ("B", b))}
    return Contest("BCC", question, comparison, evaluations, guessing={})


def said(*arguments, **options):
    return accuracy_sentences([contest(*arguments, **options)])


def test_a_clearly_better_model_is_named():
    assert said(NOISE, NOISE + 3 * TRUTH) == ["Model B is more accurate (higher AUC) on: BCC."]
    assert said(TRUTH, -TRUTH) == ["Model A is more accurate (higher AUC) on: BCC."]


def test_a_truth_made_from_readings_shows_agreement_and_not_accuracy():
    assert "agrees better with the test truth" in said(NOISE, NOISE + 3 * TRUTH, by_reference=False)[0]


def test_two_positives_or_many_photographs_of_four_lesions_give_no_conclusion():
    two, lesions = (np.arange(60) < 2).astype(int), [str(number % 4) for number in range(60)]
    for (sentence,) in (said(NOISE - 2 * two, NOISE + 3 * two, two), said(NOISE, NOISE + 3 * TRUTH, groups=lesions)):
        assert sentence.startswith("There are too few test cases")


def test_a_model_that_guesses_is_not_more_accurate_than_one_that_is_backwards():
    assert said(NOISE - 3 * TRUTH, np.zeros(60)) == NOT_SHOWN
    assert said(TRUTH, TRUTH) == NOT_SHOWN


def test_equal_models_are_seldom_told_apart_on_the_fewest_cases():
    truth, random = (np.arange(60) < 10).astype(int), np.random.default_rng(1)
    named = [said(*(1.2 * truth + random.normal(size=(2, 60))), truth) != NOT_SHOWN for _ in range(300)]
    assert np.mean(named) <= 0.05


def test_five_differences_make_no_model_keener():
    five, nine = (compare(label_set("1" * n + "0"), label_set("0" * n + "0")).questions["Q"] for n in (5, 9))
    assert keenness_sentences([contest(NOISE, NOISE, comparison=replace(five, p_holm=0.04))]) == []
    assert "Model A says “yes” significantly more" in keenness_sentences([contest(NOISE, NOISE, comparison=nine)])[0]


def test_no_diagnosis_is_given_where_one_that_was_not_learned_is_likelier():
    outputs = {"bcc": "dx=bcc", "nv": "dx=nv"}
    assert likeliest(outputs, {"dx=bcc": 0.5, "dx=nv": 0.3}) == "bcc"
    assert likeliest(outputs, {"dx=bcc": 0.2, "dx=nv": 0.1}) == ""
