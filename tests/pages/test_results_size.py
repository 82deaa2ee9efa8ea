"""Pages of results stay small with many raters or answers, say which part they show, and lose nothing."""

from urllib.parse import urljoin

import numpy as np
import pytest
from django.utils import timezone
from playwright.sync_api import expect

from annotations.consensus import fitting, following
from annotations.consensus.computation import compute, read_inputs
from annotations.studies import imports
from annotations.studies.models import Study
from concordance.analysis import detail
from concordance.protocol import Protocol, Question
from tests.browsing import assert_accessible
from tests.consensus.test_following import Scene
from tests.factories import client_for, import_labels, make_study, make_user
from tests.pages.results_scenes import html, images_behind, mixed_study, table, text, value

pytestmark = pytest.mark.django_db

RESULTS = "/studies/wide/results/"
FIRST = RESULTS + "questions/1/"
MEGABYTE = 1_000_000
CRITERIA = (Question("A", criterion=True), Question("B", criterion=True))
FINDING = Question("finding", "nominal", tuple(f"finding {number}" for number in range(150)))


def wide_study(questions, raters, images, each):
    """Simulated raters, of whom every second says the last answer far too often, and a reference for every image."""
    rng, protocol = np.random.default_rng(0), Protocol(questions)
    study, head = make_study("wide", protocol=protocol), ",".join(protocol.keys)
    rows, reference = [f"image,rater,{head}"], [f"image,{head}"]
    choices = [question.levels or ("1.5", "4", "9") for question in questions]
    for image in range(images):
        truth = [rng.choice(levels) for levels in choices]
        reference.append(",".join([f"case{image}", *truth]))
        for rater in ((image * each + np.arange(each)) % raters).tolist():
            shares = [0.2, 0, 0.8] if rater % 2 else [0.7, 0.3, 0]
            given = [
                rng.choice([true, rng.choice(levels), levels[-1]], p=shares)
                for true, levels in zip(truth, choices, strict=True)
            ]
            rows.append(",".join([f"case{image}", f"R{rater}", *given]))
    import_labels(study, "\n".join(rows))
    imports.import_reference(study=study, data="\n".join(reference).encode(), actor=None)
    fitting.recompute(study.pk)
    return study


def parts(url, section):
    """Each part of the first long list in that section, by way of its Next link."""
    while url:
        found = html(url).get_element_by_id(section)
        yield found
        onward = found.xpath("(.//form[contains(@class, 'part')])[1]/a[normalize-space() = 'Next']/@href")
        url = urljoin(url, onward[0]).partition("#")[0] if onward else None


def labels(url, section, caption):
    return [label for part in parts(url, section) for label in table(part, caption)]


def test_a_small_study_is_shown_whole():
    mixed_study()
    for path in ("results/", "results/questions/4/", "results/questions/5/", "results/raters/", "gallery/1/"):
        assert not html(f"/studies/mixed/{path}").xpath("//form[contains(@class, 'part')] | //*[@id = 'by-answer']")


@pytest.mark.slow
def test_every_rater_and_pair_is_on_some_part():
    wide_study((*CRITERIA, Question("size", "number")), raters=70, images=84, each=10)
    everyone, truths = [f"R{rater}" for rater in range(70)], {"Majority", "Dawid-Skene", "Auto", "Median"}
    for url, section, caption in (
        (RESULTS, "reference", "A against the reference"),
        (FIRST, "reference", "A against the reference"),
        (FIRST, "raters", "Each rater against the consensus"),
        (RESULTS + "questions/3/", "about", "size: each rater"),
        (RESULTS + "questions/3/", "about", "size: against the reference"),
        (RESULTS + "raters/", "rater", "size: each rater"),
    ):
        assert [label for label in labels(url, section, caption) if label not in truths] == everyone, (url, caption)
    to_truths = labels(RESULTS, "ground-truth", "Table 1 (b). ") + labels(RESULTS, "ground-truth", "Table 1 (b), ")
    assert len(set(to_truths)) == 3 + 3 * 70
    assert [
        text(name).split()[0] for part in parts(RESULTS, "progress") for name in part.xpath(".//tbody//th")
    ] == everyone
    assert len(set(labels(FIRST, "coefficients", "Cohen's kappa."))) == 7 * 45
    assert "Raters 61–70 of 70" in text(html(FIRST + "?page=9").get_element_by_id("raters"))
    assert "Raters 1–30 of 70" in text(html(FIRST + "?page=nonsense").get_element_by_id("raters"))
    assert html(RESULTS + "raters/?rater=R69").xpath("//select[@name = 'rater']/option[@selected]/@value") == ["R69"]


@pytest.mark.slow
def test_an_image_that_everyone_read_and_those_who_lean_are_shown_in_parts(monkeypatch):
    monkeypatch.setattr("frontend.results.dashboard.TENDENCY_ROWS", 3)
    study = wide_study(CRITERIA, raters=64, images=120, each=64)
    heads = [text(head) for part in parts("/studies/wide/gallery/1/", "answers") for head in part.xpath(".//thead//th")]
    assert [head for head in heads if head.startswith("R")] == [f"R{rater}" for rater in range(64)]
    leaning = compute(read_inputs(study.pk)).analysis.tendencies.leaning
    assert len(leaning) > 3
    assert labels(RESULTS + "raters/", "rater", "Answers that a rater gives") == list(leaning)


def test_a_page_works_out_only_the_raters_that_it_shows(monkeypatch):
    wide_study(CRITERIA, raters=70, images=84, each=10)
    scored, score_rater = [], detail.score_rater
    monkeypatch.setattr(detail, "score_rater", lambda *arguments: scored.append(1) or score_rater(*arguments))
    html(FIRST + "?page=3")
    assert len(scored) == 2 * 10  # against the consensus and the reference


@pytest.mark.slow
def test_a_question_with_150_answers_shows_one_rater_at_a_time():
    wide_study((FINDING,), raters=6, images=600, each=3)
    client = client_for("manager")
    for query in ("", "?who=rater:R0", "?who=consensus:majority", "?who=rater:nobody"):
        assert len(client.get(FIRST + query).content) < MEGABYTE
    assert not html(FIRST + "?who=rater:nobody").get_element_by_id("by-answer").findall(".//table")
    assert len(html(FIRST).xpath("//select[@id = 'who']/optgroup/option")) == 3 + 6
    for who, headings in (
        ("rater:R0", ["R0 against the consensus", "R0 against the reference"]),
        ("consensus:majority", ["Majority against the reference"]),
    ):
        assert [text(each) for each in html(f"{FIRST}?who={who}").xpath("//*[@id = 'by-answer']/h3")] == headings
    rows = [row for part in parts(FIRST + "?who=rater:R0", "reference-mixups") for row in part.xpath(".//tbody/tr")]
    assert sum(int(value(row[2])) for row in rows) == 300
    assert text(rows[0][1]) != "the same" == text(rows[-1][1])
    assert images_behind(rows[0][2]) == int(value(rows[0][2]))


def test_with_a_dozen_answers_the_chosen_rater_has_a_matrix():
    wide_study((Question("finding", "nominal", FINDING.levels[:12]),), raters=12, images=120, each=4)
    assert len(table(html(FIRST + "?who=rater:R0").get_element_by_id("reference-mixups"), "R0")) > 6


def test_every_page_that_shows_an_inferred_answer_says_when_it_is_provisional(monkeypatch):
    monkeypatch.setattr("annotations.studies.size.MOST_IMAGES", 0.5)
    scene = Scene()
    scene.correct()
    assert following.follow(scene.study.pk)
    Study.objects.update(unblinded_at=timezone.now())
    pages = dict.fromkeys(("results/", "results/compare/", "gallery/", "gallery/1/", "adjudicate/"), "manager")
    pages["differences/"] = "D0"

    def notices():
        return [
            len(html(f"/studies/bcc/{path}", user).xpath("//*[@id = 'provisional']")) for path, user in pages.items()
        ]

    assert notices() == [1] * len(pages)
    fitting.recompute(scene.study.pk)
    assert notices() == [0] * len(pages)


def test_the_chosen_part_and_rater_survive_a_refresh(page_for):
    study = wide_study((Question("finding", "nominal", FINDING.levels[:12]),), raters=70, images=84, each=10)
    page = page_for(make_user("manager"))
    page.goto(FIRST)
    page.locator("#raters").get_by_label("Raters").select_option(label="From R60")
    page.locator("#raters").get_by_role("button", name="Go").click()
    expect(page.locator("#raters")).to_contain_text("Raters 61–70 of 70")
    page.locator("#raters").get_by_role("link", name="Previous").click()
    expect(page.locator("#raters")).to_contain_text("Raters 31–60 of 70")
    page.get_by_label("Answers of").select_option(label="R4")
    page.get_by_role("button", name="Show").click()
    expect(page.get_by_role("heading", name="R4 against the consensus")).to_be_in_viewport()

    import_labels(study, "image,rater,finding\ncase0,R70,finding 1\n")
    fitting.recompute(study.pk)
    expect(page.locator("#raters")).to_contain_text("Raters 31–60 of 71")
    expect(page.get_by_role("heading", name="R4 against the consensus")).to_be_visible()
    assert_accessible(page)
