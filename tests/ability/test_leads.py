"""A difference is named only where chance cannot explain it, however sure the posterior is."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from annotations.ability import selectors
from concordance.ability import Ability, against_consensus, compare_raters, conclusions, rank_models
from concordance.ability.answer_tests import answer_p_values
from concordance.ability.leads import has_leads
from concordance.report.ability import sentences, tables
from concordance.report.ability.document import ability_document
from concordance.report.text import document_text
from tests.ability import simulated
from tests.ability.scenes import finish, read_study, start
from tests.factories import client_for


def overconfident(data):
    """A fit of two classes that takes each rater's record for their exact ability."""
    counts = data.counts()
    right = counts.diagonal(axis1=1, axis2=2) / counts.sum(axis=2)
    return simulated.ability(
        right,
        counts=counts,
        probability_draws=np.tile(right, (200, 1, 1)),
        scored=np.column_stack([data.rater, data.case, data.truth, data.answer]),
    )


def with_misses(cases, *misses):
    """Each rater is wrong on the first so many cases."""
    truth = np.arange(cases) % 2
    answers = np.column_stack([np.where(np.arange(cases) < wrong, 1 - truth, truth) for wrong in misses])
    return overconfident(simulated.responses(answers, truth))


def equal_raters(seed, raters=6, cases=120, read=1.0):
    return simulated.simulate(np.tile(1.5 * np.eye(2), (raters, 1, 1)), cases, seed, read)[:2]


def names_someone(result):
    return any(" is better than " in sentence for sentence in conclusions(result))


@pytest.mark.parametrize("read", [1.0, 0.6])
def test_equal_raters_are_called_different_in_at_most_one_study_in_ten(read):
    studies = [overconfident(simulated.responses(*equal_raters(seed, read=read))) for seed in range(100)]
    assert sum(map(names_someone, studies)) <= 10


@pytest.mark.parametrize("method", ["majority", "dawid-skene", "auto"])
def test_settling_even_votes_makes_nobody_the_best(method):
    named = 0
    for seed in range(10):
        labels, _ = simulated.table(equal_raters(seed, raters=4, cases=600)[0])
        seniority = {"R1": 30, "R2": 3, "R3": 2, "R4": 1}
        named += names_someone(
            overconfident(against_consensus(labels, "dx", method, leave_out=False, seniority=seniority))
        )
    assert named <= 1


def test_the_answers_tests_are_scipys():
    answers, truth = equal_raters(0, raters=3)
    answers[:40, 1] = answers[:40, 2] = 1 - truth[:40]
    answers[100:, 2] = -1
    result, right = overconfident(simulated.responses(answers, truth)), answers == truth[:, None]

    def sign_test(b, cases):
        wins, losses = (right[:cases, 0] > right[:cases, b]).sum(), (right[:cases, 0] < right[:cases, b]).sum()
        return stats.binomtest(wins, wins + losses).pvalue

    fisher = 2 * stats.fisher_exact([np.bincount(~right[:, 0]), np.bincount(~right[:100, 2])], "greater").pvalue
    found = answer_p_values(result.counts, result.scored, [0, 1])
    assert found[0, 1:] == pytest.approx([sign_test(1, 120), 2 * min(sign_test(2, 100), fisher)], rel=1e-6, abs=0)
    assert found[1:, 0].tolist() == [1, 1]
    assert answer_p_values(result.counts, result.scored[:0], [0, 1])[0, 2] == pytest.approx(2 * fisher, rel=1e-6, abs=0)


def test_always_right_beats_always_wrong_on_ten_cases():
    assert "R1 is better than R2" in conclusions(with_misses(10, 0, 10))[0]


def test_raters_who_share_no_case_are_compared_on_their_records():
    truth = np.arange(80) % 2
    answers = np.where(np.arange(80)[:, None] < 40, np.c_[truth, [-1] * 80], np.c_[[-1] * 80, 1 - truth])
    assert "R1 is better than R2" in conclusions(overconfident(simulated.responses(answers, truth)))[0]


def test_a_lead_in_the_answers_that_the_model_puts_down_to_harder_cases_is_not_named():
    doubtful = simulated.ability(((0.8, 0.8), (0.75, 0.75))).probability_draws
    assert has_leads(with_misses(100, 0, 40), 0.94)
    assert not has_leads(replace(with_misses(100, 0, 40), probability_draws=doubtful), 0.94)


def test_no_page_or_terminal_names_a_lead_that_only_the_bare_threshold_gives():
    result = with_misses(40, 0, 4, 2)
    pair = compare_raters(result, "R1", "R2", "1")
    assert (pair.better, pair.established) == ("R1", None)
    assert "cannot be told apart once chance is allowed for" in sentences.verdict(result, pair)
    [every_pair] = tables.every_pair(result, "1", 0.94, lambda a, b: "")
    assert not any("▲" in cell.text for row in every_pair.rows for cell in row.cells)
    text = " ".join(document_text(ability_document(result, rank_models([result.score]), 0.94)).split())
    assert "No difference is shown" in text
    assert not any(words in text for words in ("Ahead", "is better than"))


def test_four_cases_of_a_class_give_no_verdict():
    truth = (np.arange(40) < 4).astype(int)
    result = overconfident(simulated.responses(np.c_[truth, 1 - truth], truth))
    assert "nothing can be said" in sentences.verdict(result, compare_raters(result, "R1", "R2", "1"))
    assert "nothing can be said" in conclusions(result)[-1]


def test_a_case_that_everyone_got_right_is_neither_hard_nor_discriminating():
    result = simulated.ability()
    result = replace(result, cases=tuple(replace(case, correct=case.n) for case in result.cases))
    assert result.hardest(5) == result.most_discriminating(5) == []


def test_pseudonyms_keep_each_raters_answers():
    renamed = selectors._renamed(selectors.Summary(None, with_misses(20, 0, 0, 20)), {"R1": "B", "R2": "C", "R3": "A"})
    assert "B is better than A" in renamed.conclusions[0]
    assert renamed.conclusions[0].endswith("C over A.")


def test_a_fit_stored_without_its_answers_is_judged_on_their_counts():
    for result, named in ((with_misses(40, 0, 30), True), (with_misses(40, 0, 4), False)):
        stored = {name: value for name, value in result.to_dict().items() if name != "scored"}
        assert names_someone(Ability.from_dict(stored)) == named


def test_equal_raters_have_no_stronger_half_and_an_older_fit_has_the_same_headline(db):
    assessment = finish(start(read_study()), right=((0.8, 0.8), (0.78, 0.78), (0.8, 0.79)))
    client, headline = client_for("manager"), selectors.summary_of(assessment).conclusions[0]
    assert "cannot be told apart" in headline
    assert headline in client.get("/studies/bcc/ability/").text
    assessment.fits.update(conclusion=None)
    assert headline in client.get("/studies/bcc/ability/").text
    page = client.get(f"/studies/bcc/ability/{assessment.pk}/").text
    assert ("Hardest cases" in page, "stronger half" in page) == (True, False)
