"""Counted votes feed the panel's figures, and nothing is said of them as raters."""

import json
import re

import numpy as np
import pytest

from annotations.releases.changes import changes_between
from annotations.studies import imports
from concordance import InputError, Protocol, Question, analyze
from concordance.ability.responses import against_consensus, against_reference
from concordance.labels import UNANSWERED, anonymous_rater
from concordance.tables import read_label_set, read_labels
from tests import factories
from tests.commands import printed_by
from tests.releases.support import build, opened

LEVELS = ("keratosis", "melanoma", "nevus")
PROTOCOL = Protocol((Question("dx", "nominal", LEVELS), *(Question(key, criterion=True) for key in "AB")), "", "dx")
COUNTS = [(0, 0, 5), (0, 5, 0), (5, 0, 0), (0, 1, 4), (1, 4, 0), (4, 0, 1)] * 5
HEADER = "image,rater,dx,A,B\n"
VOTES = "".join(
    f"p{image},{anonymous_rater(place)},{level},{int(level == 'nevus')},{int(level == 'melanoma')}\n"
    for image, counts in enumerate(COUNTS)
    for place, level in enumerate(np.repeat(LEVELS, counts), start=1)
)
TRUTH = [LEVELS[np.argmax(counts)] for counts in COUNTS]
PEOPLE = "".join(f"p{at},Ash,{level},0,1\np{at},Birch,nevus,1,0\n" for at, level in enumerate(TRUTH))
REFERENCE = ("image,dx\n" + "".join(f"p{at},{level}\n" for at, level in enumerate(TRUTH))).encode()


def labels_of(rows):
    return read_labels((HEADER + rows).encode(), protocol=PROTOCOL).labels


def reference():
    return read_label_set(REFERENCE, protocol=PROTOCOL).label_set


def test_votes_alone_give_the_panel_s_figures_and_the_majority():
    analysis = analyze(labels_of(VOTES), reference=reference())
    question = analysis.questions["dx"]
    assert question.fleiss_kappa.value == pytest.approx(0.7)
    assert (analysis.raters, analysis.pairs.total, analysis.anonymous_votes, question.answers) == ((), 0, 150, 150)
    assert question.dawid_skene.log_likelihood is None
    assert question.consensus_accuracy["auto"].accuracy.value == 1
    assert "(vote" not in json.dumps(analysis.to_dict())
    unanimous, disputed = analysis.consensus["auto"].probability[[0, 3], 0]
    assert 0.5 < disputed < unanimous < 1


def test_beside_people_they_count_for_the_panel_and_not_for_pairs():
    mixed = analyze(labels_of(VOTES + PEOPLE), reference=reference())
    as_people = analyze(labels_of(VOTES.replace("(vote ", "(person ") + PEOPLE)).questions["dx"]
    without = analyze(labels_of(PEOPLE))
    question = mixed.questions["dx"]
    for figure in ("fleiss_kappa", "gwet_ac1", "krippendorff_alpha", "prevalence"):
        assert getattr(question, figure) == getattr(as_people, figure)
    assert (mixed.raters, mixed.hamming) == (("Ash", "Birch"), without.hamming)
    assert question.cohen_summary == without.questions["dx"].cohen_summary
    assert {finding.rater for finding in mixed.findings if finding.question == "dx"} == {None, "Birch"}
    assert "(vote" not in json.dumps(mixed.to_dict())


def test_a_vote_has_no_seniority():
    tied = labels_of("p,(vote 1),nevus,1,1\np,Ash,melanoma,1,1\n")
    analysis = analyze(tied, method="majority", seniority={"(vote 1)": 9, "Ash": 1})
    assert (analysis.consensus["majority"].answers[0, 0], analysis.settings.seniority) == (UNANSWERED, {"Ash": 1})


def test_ability_is_of_people_only_though_votes_make_their_truth():
    labels = labels_of(VOTES + PEOPLE)
    for responses in against_consensus(labels, "dx"), against_reference(labels, "dx", reference()):
        assert (responses.raters, len(responses.cases)) == (("Ash", "Birch"), 30)
    with pytest.raises(InputError, match="anonymous"):
        against_consensus(labels_of(VOTES), "dx")


def test_the_terminal_says_why_there_are_no_raters(tmp_path):
    (path := tmp_path / "votes.csv").write_text(HEADER + VOTES)
    results = printed_by("analyze", path).partition("The votes are anonymous")[2]
    assert "0.700" in results
    assert not re.search(r"\(vote|Cohen|Hamming", results)


@pytest.mark.django_db
@pytest.mark.parametrize(
    ("people", "about"),
    [("", "with 150 anonymous votes and"), (PEOPLE, "with 60 first readings by 2 raters, 150 anonymous votes and")],
    ids=["alone", "beside people"],
)
def test_pages_the_report_and_a_release_claim_nothing_about_them(tmp_path, monkeypatch, people, about):
    study = factories.make_study(protocol=PROTOCOL)
    factories.import_labels(study, HEADER + "p0,(vote 1),nevus,1,0\n")
    earlier = build(study)
    factories.import_labels(study, HEADER + VOTES + people)
    imports.import_reference(study=study, data=REFERENCE, actor=None)
    release, client = build(study), factories.client_for("manager")

    def page(path):
        response = client.get(f"/studies/bcc/{path}")
        assert response.status_code == 200
        return response.content.decode()

    for path in ("results/", "results/questions/1/", "results/pairs/", "results/raters/", "publish/report.html"):
        assert 'id="anonymous"' in page(path)
        assert not re.search(r"\(vote|\b[07] raters|\bR4\b", page(path))
    assert "(vote" not in page("") + page("results/compare/") + page("results/questions/")
    assert "(vote 5)" in page("gallery/1/")
    assert "150 votes were imported as counts" in page("publish/report.html")
    assert "Fleiss&#x27; kappa for each question" in page("publish/report.html")

    opened(release).extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    readme = (tmp_path / "README.md").read_text()
    assert about in readme
    command = next(line for line in readme.splitlines() if line.startswith("dermconsensus"))
    assert printed_by(*command.split()[1:]) == (tmp_path / "statistics.json").read_text()
    assert changes_between(earlier, release).raters_added == (["R2", "R3"] if people else [])
