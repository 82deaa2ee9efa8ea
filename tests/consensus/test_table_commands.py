"""`analyze` and `compare`, run as real processes."""

import csv
import json
import os
import subprocess
import sys

import pytest

from concordance.cli import COMMANDS
from concordance.protocol import Protocol, Question
from tests.shared_data import ROOT, shared


@pytest.fixture
def run(tmp_path):
    def run(*arguments, files=None, fails=False, **environment):
        for name, text in (files or {}).items():
            (tmp_path / name).write_text(text, encoding="utf-8")
        done = subprocess.run(
            [sys.executable, ROOT / "manage.py", *arguments],
            cwd=tmp_path,
            env={
                **{name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"},
                "DERMCONSENSUS_HOME": str(tmp_path / "home"),
                **environment,
            },
            capture_output=True,
            text=True,
        )
        assert (bool(done.returncode), "Traceback" in done.stderr) == (fails, False), done.stderr
        if fails:
            assert not done.stdout
            return done.stderr
        return json.loads(done.stdout, parse_constant=pytest.fail) if "--json" in arguments else done.stdout

    return run


def study(name):
    return shared(f"bcc-concordance/{name}.csv")


def rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def test_analyze_gives_the_published_figures(run):
    result = run("analyze", study("labels"), "--diagnosis", "BCC", "--reference", study("biopsy"), "--json")
    assert (result["images"], result["raters"]) == (204, ["D1", "D2", "D3", "D4"])
    for row in rows(study("published-kappa")):
        pair = row.pop("a"), row.pop("b")
        for key, published in row.items():
            question = result["questions"][key]
            found = {(kappa["a"], kappa["b"]): kappa for kappa in question["cohen_kappa"]}
            assert found.get(pair, question["fleiss_kappa"])["value"] == pytest.approx(float(published), abs=1e-4)
    distances = {(row["a"], row["b"]): row for row in result["hamming"]}
    for row in rows(study("published-hamming")):
        for figure in filter(row.get, ("mean", "std", "within_one")):
            assert distances[row["a"], row["b"]][figure] == pytest.approx(float(row[figure]), abs=1e-4)
    assert result["questions"]["BCC"]["accuracy"]["D1"]["ppv"]["value"] == pytest.approx(88 / 91)


def test_the_summary_has_findings_and_tables_even_where_output_is_ascii(run):
    text = run(
        "analyze", study("labels"), "--protocol", "bcc", "--reference", study("biopsy"), PYTHONIOENCODING="ascii"
    )
    words = " ".join(text.split())
    for expected in (
        "816 readings of 204 images by 4 raters",
        "pigment network is mainly due to D4",
        "D1-D2 0.8235 1.0424 151/204",
        "D1-D2 0.6609 0.7100 0.5114 0.5278 0.4902 v 0.2031 0.7941",
        "Basal cell carcinoma 0.9079 0.9075",
        "D1 0.967",
    ):
        assert expected in words


@pytest.mark.parametrize(
    ("name", "options", "expected"), [("anaesthesia", ["--pool-repeats"], -192.891), ("carcinoma", [], -317.2568)]
)
def test_dawid_skene_reaches_the_known_likelihoods(run, name, options, expected):
    (question,) = run("analyze", shared(f"classics/{name}.csv"), *options, "--json")["questions"].values()
    assert question["dawid_skene"]["log_likelihood"] == pytest.approx(expected, abs=1e-3)


def test_an_ordinal_scale_comes_from_the_option_or_a_protocol_file(run):
    protocol = Protocol((Question("pregnancy", "ordinal", ("Ectopic", "AIU", "NIU")),))
    files = {"protocol.json": json.dumps(protocol.to_dict())}
    for options in ("--ordinal", "pregnancy=Ectopic, AIU, NIU"), ("--protocol", "protocol.json"):
        assert "quadratic weights. Pair Kappa SE 95% interval n abstractor1–abstractor2 0.8922" in " ".join(
            run("analyze", shared("classics/abstractors.csv"), *options, files=files).split()
        )


def test_unanimous_absence_is_valid_json_and_a_summary(run):
    files = {"t.csv": "image,A,B,C\nx,0,0,\ny,0,0,\n"}
    question = run("analyze", "t.csv", "--question", "PN", "--json", files=files)["questions"]["PN"]
    assert (question["fleiss_kappa"]["value"], question["percent_agreement"]["value"]) == (None, 1)
    text = " ".join(run("analyze", "t.csv").split())
    assert question["fleiss_kappa"]["reason"] in text
    assert "no data yet from C" in text


@pytest.mark.parametrize(
    ("options", "answer"),
    [((), ""), (("--seniority", "b"), "0"), (("--reference", "truth.csv", "--anchor"), "1")],
)
def test_a_tie_stays_in_the_consensus_until_something_settles_it(run, tmp_path, options, answer):
    files = {"t.csv": "image,A,B\n=x,1,0\ny,1,1\nz,,\n", "truth.csv": "image,truth\n=x.jpg,1\n"}
    run("analyze", "t.csv", "--method", "majority", "--consensus", "out.csv", *options, files=files)
    split, agreed, unread = rows(tmp_path / "out.csv")
    assert list(split) == ["image", "question", "answer", "probability", "status"]
    assert (split["image"], split["answer"], split["status"] == "tie") == ("'=x", answer, not answer)
    assert (agreed["answer"], unread["answer"], unread["probability"]) == ("1", "", "")


def test_a_consensus_reads_back_for_comparison(run):
    run("analyze", study("labels"), "--diagnosis", "BCC", "--consensus", "truth.xlsx")
    question = run("compare", "truth.xlsx", study("biopsy"), "--json")["questions"]["BCC"]
    assert (question["n"], question["only_a"], question["only_b"]) == (91, 3, 0)


def test_compare_gives_table_3(run):
    files = study("predictions-d1"), study("predictions-em")
    result = run("compare", *files, "--json")
    chi2 = [question["chi2"] for question in result["questions"].values()]
    assert chi2 == pytest.approx([0.0714, 1.25, 12.9706, 2.25, 0.4444, 0.25, 3.375], abs=1e-4)
    assert result["hamming"]["histogram"][:5] == [100, 57, 18, 4, 1]
    words = " ".join(run("compare", *files).split())
    assert "Arborizing telangiectasia 180 156 24 7 17 3.3750 0.0662" in words
    assert "0 100 55.6% 48.3% to 62.6% 1 57 31.7%" in words


def test_compare_lines_up_different_questions_and_levels(run):
    files = {
        "a.csv": "image,PN,dx,BCC,UL\nx,0.9,Nevus,1,1\ny,0.1,Wart,1,1\nz,0.7,Nevus,1,1\n",
        "b.csv": "image,question,answer\nx.jpg,pn,no\ny.jpg,pn,no\nx,DX,nevus\ny,DX,acne\nx,BCC,0\n",
    }
    result = run("compare", "a.csv", "b.csv", "--diagnosis", "BCC", "--json", files=files)
    assert (result["questions"]["PN"]["only_a"], result["questions"]["dx"]["agreements"]) == (1, 1)
    assert (result["criteria"], result["questions_only_a"], result["images_only_a"]) == (["PN"], ["UL"], 1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("analyze absent.csv", "absent.csv: No such file"),
        ("analyze t.csv --protocol t.csv", "t.csv: A protocol is written in JSON"),
        ("analyze t.csv --seniority A,Z", 'no rater "Z"'),
        ("analyze t.csv --ordinal label", "lowest first"),
        ("analyze t.csv --diagnosis BCC", 'no question "BCC"'),
        ("analyze t.csv --anchor", "needs true answers"),
        ("analyze t.csv --consensus ./t.csv", "would overwrite"),
        ("analyze t.csv --reference other.csv --json", "other.csv: None of its images"),
        ("compare other.csv bad.csv", "bad.csv: Rows 2 and 3"),
    ],
)
def test_bad_input_ends_with_a_plain_message(run, arguments, message):
    files = {"t.csv": "image,A,B\nx,1,0\n", "other.csv": "image,label\ny,1\n", "bad.csv": "image,label\ny,1\ny,0\n"}
    assert message in run(*arguments.split(), files=files, fails=True)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_on_files_loads_no_django(name, tmp_path):
    (tmp_path / "labels.csv").write_text("image,Ash,Birch\na,1,1\nb,0,1\n")
    arguments = ["labels.csv"] if name == "analyze" else ["--help"]
    python = [sys.executable, "-X", "importtime", ROOT / "manage.py"]
    done = subprocess.run([*python, name, *arguments], cwd=tmp_path, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "concordance" in loaded
    assert loaded.isdisjoint({"django", "celery", "annotations"})


def test_help_lists_the_commands_on_files_beside_the_servers(run):
    assert {"serve", *COMMANDS} <= set(run("help").split())
    assert "--truth-column" in run("help", "analyze")
