"""Each sentence of the results, against a study in which a careless one would be false."""

import re

import numpy as np
import pytest

from annotations.studies import imports
from concordance import Protocol, Question, analyze, compare, read_labels
from concordance.from_json import from_json
from concordance.report import numbers
from concordance.report.analysis import agreement, pairs, sentences
from concordance.report.analysis.document import analysis_document
from concordance.report.links import NO_LINKS
from concordance.report.text import document_text
from concordance.results import Statistics
from tests.concordance.studies import label_set, reconstructed, result, scale, study
from tests.factories import import_labels, make_study, run_jobs
from tests.pages.results_scenes import html, text


def statistics(*raters, **options):
    """Each rater is a list with a string of answers for each criterion."""
    keys = [f"Q{at}" for at in range(len(raters[0]))]
    rows = [
        f"i{i},R{at},{','.join(word)}" for at, own in enumerate(raters) for i, word in enumerate(zip(*own, strict=True))
    ]
    table = "\n".join([f"image,rater,{','.join(keys)}", *rows])
    return from_json(Statistics, analyze(read_labels(table.encode()).labels, **options).to_dict())


@pytest.mark.parametrize(
    ("answers", "said"),
    [("011", "on only 3 images: too few to say"), ("1" + "0" * 29, "too wide to say"), ("01" * 15, "almost perfect")],
)
def test_a_kappa_gets_its_word_only_on_enough_cases(answers, said):
    summary = result(study(A=answers, B=answers)).summary
    assert said in summary
    assert ("almost perfect" in summary) == (said == "almost perfect")


def test_a_kappa_of_exactly_four_tenths_is_marked_nowhere():
    analysis = analyze(study(A="0000111111", B="0001001111"))
    assert analysis.questions["Q"].cohen_kappa[0].kappa.value == pytest.approx(0.4)
    [table] = pairs.kappas(analysis, NO_LINKS)
    assert not table.rows[0].cells[0].low
    assert "▼ 0.4000" not in document_text(analysis_document(analysis))


def test_a_kappa_has_one_word():
    found = reconstructed()
    [table] = pairs.kappas(found, NO_LINKS)
    assert "fair agreement, κ 0.26" in found.questions["SW"].summary
    assert "poor" not in sentences.agreement(found) + table.legend


def test_rounding_never_crosses_an_edge():
    assert [numbers.kappa(k) for k in (0.396, 0.4, 0.39996, 0.997, 1, -0.001, 0.26)] == [
        *("0.396", "0.40", "0.4000", "0.997", "1.00", "-0.001", "0.26")
    ]
    assert [numbers.share_in_words(share) for share in (0, 0.003, 0.23, 0.997, 1)] == [
        "0%",
        "under 1%",
        "23%",
        "over 99%",
        "100%",
    ]


def test_nobody_is_singled_out_for_two_marks():
    usual = "1111" + "0" * 26
    analysis = analyze(study(A=usual, B=usual, C=usual[:-2] + "11"))
    assert analysis.questions["Q"].raters["C"].kappa_without.value - analysis.questions["Q"].fleiss_kappa.value > 0.1
    assert [found.rater for found in analysis.findings if found.rater] == []


def test_equal_kappas_have_no_best_or_worst():
    same = ["01" * 15, "0011" * 7 + "01"]
    assert sentences.agreement(statistics(same, same)) == "Kappa is 1.00 on each of 2 criteria."


def test_a_tiny_study_draws_no_conclusion():
    found = statistics(["011", "101", "001"], ["011", "010", "101"], ["010", "100", "001"])
    assert sentences.agreement(found).startswith("Only 3 images have answers from two raters")
    assert "say little" in sentences.pair_kappas(found)
    assert "say too little" in sentences.leaning(found)
    assert "closest" not in sentences.distances(found)
    assert "too few to say whether they differ" in compare(label_set("011"), label_set("100")).summary


def test_four_differences_are_not_significant():
    kinds = scale("nominal", "abc")
    found = compare(label_set("0000" + "2" * 20, kinds), label_set("1111" + "2" * 20, kinds))
    assert found.questions["Q"].p_holm < 0.05
    assert found.summary.startswith("Neither set")


def test_a_rater_with_few_images_is_in_no_count():
    found = analyze(study(A="01" * 15, B="01" * 15, C="10"))
    assert "in 0 of 1 comparisons" in sentences.pair_kappas(found)
    assert sentences.leaning(found).endswith("Compared on too few images to tell: C.")


def test_the_mean_of_pairs_is_not_captioned_with_another_figures_n():
    question = Question("Q")
    [table] = agreement.diagnosis(analyze(study(question, A="01" * 30, B="01" * 30, C="10" * 12)), NO_LINKS)
    assert table.shared_n is None
    assert "24 to 60" in table.legend


def test_the_ground_truth_is_not_credited_to_a_model_that_gave_way():
    said = sentences.ground_truth(statistics(["0010"], ["0000"], ["0100"], method="dawid-skene"))
    assert "the majority stands in for it on every question" in said
    assert "ground truth is by" not in said


def test_a_settled_split_is_not_passed_over_as_untied():
    found = statistics(["01"], ["00"], method="majority", seniority={"R0": 2, "R1": 1})
    assert "by Majority. 1 answer settles a split vote." in sentences.ground_truth(found)


@pytest.mark.parametrize(
    ("last", "said"), [("11100", "positive on each of them"), ("11-00", "positive on 2 of them and tied on the rest")]
)
def test_partial_verification_names_what_was_tested(last, said):
    found = result(study(A="11100", B="11000", C=last), reference=label_set("110--"))
    assert f"the majority vote was {said}" in found.reference.warning
    assert {score.sensitivity.value for score in found.accuracy.values()} == {None}


def test_an_accuracy_says_whose_it_is_and_counts_ties(db):
    study = make_study(protocol=Protocol((Question("dx", "nominal", ("nevus", "melanoma")),), diagnosis="dx"))
    import_labels(study, "image,A,B\na,nevus,nevus\nb,melanoma,melanoma\nc,nevus,melanoma\n", question="dx")
    imports.import_reference(study=study, data=b"image,dx\na,nevus\nb,melanoma\nc,nevus\n", actor=None)
    run_jobs()
    page = text(html("/studies/bcc/results/"))
    assert "Accuracy of the consensus 0.833" in page
    assert "matches the reference on 2 of 3 images, and is tied on 1" in page
    assert "on too few images" in text(html("/studies/bcc/results/raters/?rater=A"))


def _named(seed, errors, images):
    """Those whom a finding names, in a simulated study of eight criteria with a rater for each rate of error."""
    rng = np.random.default_rng(seed)
    truth = rng.random((8, images)) < 0.35
    given = (truth ^ (rng.random(truth.shape) < error) for error in errors)
    found = statistics(*(["".join(map(str, row)) for row in own.astype(int)] for own in given))
    return {finding.rater for finding in found.findings} - {None}


@pytest.mark.slow
@pytest.mark.parametrize(("raters", "images"), [(3, 30), (4, 100)])
def test_equal_raters_are_seldom_singled_out(raters, images):
    assert sum(bool(_named(seed, [0.15] * raters, images)) for seed in range(40)) <= 4


def test_a_rater_who_guesses_is_still_named():
    assert [_named(seed, [0.05, 0.05, 0.5], images=40) for seed in range(3)] == [{"R2"}] * 3


@pytest.mark.parametrize("everyone", [0, 6])
def test_an_adaptive_study_does_not_deny_the_readings_that_agreement_leaves_out(db, everyone):
    study = make_study(mode="adaptive")
    rows = (
        f"i{image},{rater},{image % 2},{image % 3 // 2},{int(rater == 'A')}" for image in range(30) for rater in "AB"
    )
    import_labels(study, "\n".join(["image,rater,PN,UL,BCC", *rows]))
    study.images.filter(number__gt=everyone).update(everyone_draw=99)
    study.images.filter(number__lte=everyone).update(everyone_draw=0)
    run_jobs()
    pages = [text(html(f"/studies/bcc/results/{page}")) for page in ("", "pairs/", "raters/?rater=A", "questions/1/")]
    assert f"Of the images that everyone reads, {everyone} have answers from two raters" in pages[0]
    for page in pages:
        assert f"covers only the images that everyone reads: {everyone}." in page
        assert not re.search(
            r"Only \d+ images have|raters share|share too few|been read by two|has read the same", page
        )


def test_a_questions_own_page_opens_each_finding_as_a_sentence(db):
    import_labels(make_study(), "image,rater,PN\na,A,1\na,B,0\nb,A,1\nb,B,1\nc,A,0\nc,B,0\n")
    run_jobs()
    page = text(html("/studies/bcc/results/questions/1/"))
    assert "κ 0.33, on only 3 images" in page
    assert "The consensus is tied on 1 image." in page


def test_an_anchored_consensus_is_not_said_to_miss_its_own_reference(db):
    study = make_study(anchor=True)
    import_labels(study, "image,rater,BCC\na,A,1\nb,A,1\n")
    imports.import_reference(study=study, data=b"image,BCC\na,1\nb,0\n", actor=None)
    run_jobs()
    assert "as fitted without the anchor. Where the consensus is yes" in text(html("/studies/bcc/results/"))
