import csv
import inspect
from datetime import timedelta
from xml.etree import ElementTree

import pytest
from django.db import connection
from django.http import QueryDict
from django.template import Context, Template
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotations.consensus.models import Result
from annotations.consensus.selection import find_images
from annotations.consensus.selectors import statistics_for
from annotations.consensus.sources import Sources
from annotations.jobs.models import Job
from annotations.studies import near_duplicates
from annotations.studies.models import Member, Study
from annotations.studies.selectors import access_to
from annotations.studies.services.studies import unblind_study
from concordance.protocol import Protocol, Question
from concordance.report.analysis import figures
from concordance.report.links import NO_LINKS
from concordance.report.svg import figure_svg
from frontend.results.filters import conditions, read_selection
from frontend.results.links import links_of
from frontend.templatetags.figures import TABLES
from tests.factories import (
    add_member,
    client_for,
    import_labels,
    make_study,
    make_user,
    read_all,
    reconstructed_study,
    run_jobs,
)
from tests.pages.results_scenes import html, images_behind, mixed_study, table, text, value
from tests.shared_data import shared

pytestmark = pytest.mark.django_db
PAGES = ["results/", "results/questions/", "results/questions/1/", "results/raters/", "results/pairs/"]
PAGES += ["results/compare/", "gallery/"]


def published(name):
    return list(csv.DictReader(shared(f"bcc-concordance/{name}").read_text().splitlines()))


def statistics_of(study):
    return statistics_for(access_to(make_user("manager"), study.slug))[0]


def test_the_summary_gives_the_papers_figures():
    reconstructed_study()
    page = html("/studies/bcc/results/")

    kappas = table(page, "Table 2")
    for row in published("published-kappa.csv"):
        cells = kappas["All (Fleiss)" if row["a"] == "all" else f"{row['a']}–{row['b']}"][:7]
        expected = list(row.values())[2:]
        assert [value(cell) for cell in cells] == expected
        assert ["▼" in text(cell) for cell in cells] == [float(kappa) < 0.4 for kappa in expected]
    distances = table(page, "Table 1 (a)")
    for row in published("published-hamming.csv"):
        mean, std, within_one = distances[f"{row['a']}–{row['b']}"]
        assert (value(mean), value(within_one)) == (row["mean"], f"{row['within_one']}/204")
        assert row["std"] in ("", value(std))
        assert images_behind(within_one) == int(row["within_one"])
    [diagnosis] = table(page, "Agreement on the diagnosis").values()
    assert [value(cell) for cell in diagnosis[:2]] == ["0.9079", "0.9075"]
    scores = table(page, "Basal cell carcinoma against the reference")
    assert {value(cells[0]) for cells in scores.values()} == {"0.967"}
    assert len(scores) == 7
    assert images_behind(scores["D1"][0]) == 91
    assert {"D1 – Auto", "Majority – Dawid-Skene"} <= set(table(page, "Table 1 (b)."))
    assert {"D1 – Majority", "D4 – Dawid-Skene"} <= set(table(page, "Table 1 (b), continued"))
    assert "confirms 88 of 91" in text(page)
    assert "Low agreement on pigment network is mainly due to D4" in text(page)
    assert "Partial verification: 91 of 204" in text(page)


def every_table(statistics, links):
    for name, build in TABLES.items():
        parameters = inspect.signature(build).parameters
        options = [{}]
        if "key" in parameters:
            options = [{"key": key} for key in statistics.questions]
        elif "name" in parameters:
            options = [{"name": rater} for rater in statistics.raters]
        for chosen in options:
            yield from ((name, built) for built in build(statistics, links, **chosen))


@pytest.mark.parametrize(
    "design", [{}, {"mode": "adaptive", "everyone_percent": 50, "method": "auto"}, {"anchor": True}], ids=str
)
def test_every_cell_leads_to_as_many_images_as_it_counts(design):
    study = mixed_study(**design)
    statistics, links = statistics_of(study), links_of(study)
    sources, counted, checked = Sources(study, Result.objects.get()), {}, set()
    for name, built in every_table(statistics, links):
        for cell in (cell for row in built.rows for cell in row.cells if cell.url.startswith(links.gallery)):
            count = cell.text.split("/")[0]
            if (expected := int(count) if count.isdigit() else cell.n) is not None:
                assert counted.setdefault(cell.url, expected) == expected, cell.url
                checked.add(name)
    for url, expected in counted.items():
        selection = read_selection(QueryDict(url.partition("?")[2]))
        assert len(find_images(sources, selection).numbers) == expected, url
        assert conditions(study.protocol, selection)
    assert checked >= set(TABLES) - {"tendencies", "diagnosis"}


def test_a_bar_of_figure_2_leads_to_its_images():
    mixed_study()
    bars = html("/studies/mixed/results/").xpath("//*[@id='distances' or @id='ground-truth']//figure//a")
    assert len(bars) > 20
    for bar in bars[::6]:
        assert html(bar.get("href")).xpath("//h2/@data-count") == [bar.find("text").text]


def test_a_question_shows_weights_repeats_and_why_something_is_missing():
    mixed_study()
    ordinal, constant = (html(f"/studies/mixed/results/questions/{position}/") for position in (4, 3))
    assert {"Gwet's AC2, quadratic weights", "Krippendorff's alpha, ordinal"} <= set(table(ordinal, "grade: agreement"))
    assert table(ordinal, "Cohen's kappa, linear weights")
    assert "Kappa with themselves" in text(ordinal)
    assert text(table(ordinal, "Each rater against")["idle"][0]) == "no data"
    assert "Every answer is the same, so agreement beyond chance cannot be measured." in text(constant)
    assert value(table(constant, "never: agreement")["Raw agreement"][0]) == "1.0000"
    assert client_for("manager").get("/studies/mixed/results/questions/6/").status_code == 404


def test_users_text_stays_text():
    mixed_study()
    for path in [*PAGES, "gallery/1/", "results/raters/?rater=R1"]:
        content = client_for("manager").get(f"/studies/mixed/{path}").content.decode()
        assert "<script>alert" not in content
        assert "&lt;script&gt;" in content or path == "results/raters/"


def test_figures_and_tables_stand_alone():
    statistics = statistics_of(mixed_study())
    for figure in (figures.agreement, figures.hamming_pairs, figures.hamming_truths):
        elements = list(ElementTree.fromstring(figure_svg(figure(statistics, NO_LINKS))).iter())
        assert elements[0].tag == "{http://www.w3.org/2000/svg}svg"
        assert not [e for e in elements if {"style", "href"} & set(e.attrib) or e.tag.endswith(("style", "script"))]
    printed = Template('{% load figures %}{% result_table "kappas" found %}').render(Context({"found": statistics}))
    assert "All (Fleiss)" in printed
    assert "href" not in printed


def test_an_empty_study_says_what_to_do_next():
    make_study()
    assert "being worked out" in text(html("/studies/bcc/results/"))
    run_jobs()
    for path in PAGES:
        assert "Invite raters" in text(html(f"/studies/bcc/{path}"))


def test_one_rater_alone_gets_reasons_in_place_of_numbers():
    read_all(add_member(make_study(pictures=1), "D1"))
    run_jobs()
    pages = {path: text(html(f"/studies/bcc/{path}")) for path in PAGES}
    assert "No two raters can be compared on an image yet." in pages["results/"]
    assert "With fewer than three raters the model is not identified" in pages["results/questions/1/"]
    assert not [path for path, shown in pages.items() if "None" in shown or "nan" in shown.split()]


def test_a_protocol_without_criteria_has_every_page():
    protocol = Protocol((Question("label", "nominal", ("normal", "pneumonia", "covid")),))
    import_labels(make_study(protocol=protocol), "A,B,C\nnormal,normal,covid\ncovid,covid,covid\n", question="label")
    run_jobs()
    pages = {path: text(html(f"/studies/bcc/{path}")) for path in [*PAGES, "gallery/1/"]}
    assert "Agreement: label" in pages["results/"]
    assert "diagnosis" not in pages["results/"]
    assert "A normal B normal C covid" in pages["gallery/"]
    assert not [path for path, shown in pages.items() if "Hamming" in shown or "odeword" in shown]


def test_a_manager_who_rates_is_warned_and_an_unblinded_rater_only_looks():
    study = reconstructed_study()
    add_member(study, "D5")
    Member.objects.filter(user__username="manager").update(is_rater=True)
    for path in [*PAGES, "gallery/1/"]:
        shown = text(html(f"/studies/bcc/{path}"))
        assert ("You also rate" in shown, "D4" in shown) == (True, False)

    unblind_study(study=study, actor=make_user("manager"))
    run_jobs()
    assert "There is no data yet from D5, manager." in text(html("/studies/bcc/results/", "D5"))
    assert "Preview" not in text(html("/studies/bcc/results/compare/", "D5"))
    assert client_for("D5").post("/studies/bcc/results/compare/", {}, format="multipart").status_code == 403


def test_a_rater_who_has_not_begun_is_not_counted_or_drawn():
    add_member(reconstructed_study(), "D5")
    run_jobs()
    assert "than the others: 3 of 4." in text(html("/studies/bcc/results/raters/"))
    question = text(html("/studies/bcc/results/questions/1/"))
    assert ("Without D4" in question, "Without D5" in question) == (True, False)


def test_the_page_says_when_it_is_behind_and_when_no_worker_comes():
    study = make_study(pictures=1)
    run_jobs()
    version = client_for("manager").get("/studies/bcc/results/version/").json()
    read_all(add_member(study, "D1"))
    assert client_for("manager").get("/studies/bcc/results/version/").json() != version
    live = html("/studies/bcc/results/").get_element_by_id("live")
    assert (live.get("data-current"), "Behind" in text(live), "No worker" in text(live)) == ("false", True, False)

    Job.objects.update(due_at=timezone.now() - timedelta(minutes=1))
    assert "No worker has taken up" in text(html("/studies/bcc/results/"))

    run_jobs()
    live = html("/studies/bcc/results/").get_element_by_id("live")
    assert (live.get("data-current"), int(live.get("data-revision"))) == ("true", Study.objects.get().revision)


def test_queries_do_not_grow_with_images_or_raters():
    def queries(slug, images, raters):
        rows = [f"i{i},r{r},{(i + r) % 2},0,0,0,0,0,0,1" for i in range(images) for r in range(raters)]
        import_labels(make_study(slug), "\n".join(["image,rater,PN,UL,BO,MG,ML,SW,AT,BCC", *rows]))
        run_jobs()
        near_duplicates._groups.cache_clear()  # an earlier test's study of this id would spare Compare a query
        client, counts = client_for("manager"), []
        for path in [*PAGES, "gallery/1/", "results/version/"]:
            with CaptureQueriesContext(connection) as made:
                assert client.get(f"/studies/{slug}/{path}").status_code == 200
            counts.append(len(made))
        return counts

    assert queries("small", 2, 2) == queries("larger", 60, 7)
