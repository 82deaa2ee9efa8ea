import re

from annotations.accounts.services import issue_token
from tests.factories import make_user, picture
from tests.shared_data import ROOT


def test_the_guides_example_runs(live_server, background_jobs, tmp_path, monkeypatch, capsys):
    example, _loading = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "api.md").read_text(), re.DOTALL)
    (tmp_path / "pictures").mkdir()
    for name in "ab":
        (tmp_path / "pictures" / f"{name}.png").write_bytes(picture())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setenv("SITE", live_server.url)
    monkeypatch.setenv("TOKEN", issue_token(user=make_user("admin", admin=True), name="example"))
    exec(example, {})
    assert capsys.readouterr().out == "2 images added\n2 readings\n"
    assert len((tmp_path / "readings.csv").read_text().splitlines()) == 3
