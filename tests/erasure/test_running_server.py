"""With real workers, whose open connections keep SQLite's log in use."""

from contextlib import suppress

from tests.erasure.support import NAME, PLANTED, drawing, unpacked
from tests.installation import wait_until
from tests.site.test_restore import query

PLANT = "from tests import factories; from tests.erasure import support; support.plant(factories.make_study())"
UNFINISHED = "SELECT count(*) FROM jobs_job WHERE state IN ('queued', 'running')"


def found_in(site):
    site.manage("backup", site.home / "backup.tar")
    files = [path for path in site.home.rglob("*") if path.is_file()]
    stored = []
    for path in files:
        with suppress(FileNotFoundError):  # a worker has taken that message meanwhile
            stored += unpacked(path.name, path.read_bytes())
    needles = [name.encode() for name in PLANTED] + [drawing()[-2000:]]
    return {place for place, data in stored if any(needle in data for needle in needles)}


def test_nothing_is_left_in_the_data_folder_or_the_logs(one_machine):
    site = one_machine
    admin = site.add_users(boss={"admin": True})["boss"]
    site.python(PLANT)
    wait_until(lambda: query(site, UNFINISHED) == [(0,)])
    assert "dermconsensus.sqlite3-wal" in found_in(site)
    (number,) = [row["number"] for row in admin.get("studies/bcc/images/").json()["results"] if row["name"] == NAME]
    assert admin.post(f"studies/bcc/images/{number}/withdraw/").status_code == 204
    wait_until(lambda: query(site, UNFINISHED) == [(0,)])
    assert site.logs()
    assert found_in(site) == set()
