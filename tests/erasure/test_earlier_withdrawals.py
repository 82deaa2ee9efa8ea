"""What a withdrawal under version 0.1.0 left behind."""

import json

from django.db import connection
from django.utils import timezone

from annotations.accounts.models import AuditEvent
from annotations.accounts.services import audit
from annotations.consensus.models import Decision
from annotations.referrals.models import Referral, State
from annotations.studies import imports
from annotations.studies.erasure import holds
from annotations.studies.models import Assignment, ErasedPicture, PendingDetails, Reading, Reference
from annotations.studies.services import pictures
from consensus_app import upgrade
from consensus_app.backup import container
from tests import factories
from tests.erasure import support
from tests.erasure.support import drawing, offer, plant, traces
from tests.fixtures.make_backup import BACKUPS
from tests.installation import Stopped
from tests.referrals import support as clinic
from tests.site.test_restore import query


def withdraw_as_it_was(image):
    """And then import the old sheet again, which that version kept as waiting."""
    Reading.objects.filter(assignment__image=image).delete()
    for model in (Assignment, Reference, Decision):
        model.objects.filter(image=image).delete()
    ErasedPicture.objects.create(case=image, sha256=image.first_file.sha256)
    pictures.delete_all([image.pk])
    emptied = {"lesion": "", "patient": "", "site": ""}
    image.study.images.filter(pk=image.pk).update(withdrawn_at=timezone.now(), **emptied)
    audit(None, "images.withdrawn", image.study.subject, count=1)
    metadata = {"lesion": support.LESION, "patient": support.PATIENT, "site": support.TYPED["site"]}
    PendingDetails.objects.create(study=image.study, name=image.name, metadata=metadata)


def test_an_upgrade_finishes_it_once(study, home):
    image = plant(study)
    offer(other := factories.make_study("other"), drawing())
    withdraw_as_it_was(image)
    if connection.vendor == "sqlite":
        upgrade._copy_database(1)
    assert traces()
    upgrade.migrate()
    assert traces() == set()
    assert other.holds.get().is_identical
    assert AuditEvent.objects.get(action="images.withdrawn").detail == {"number": image.number}
    assert imports.import_reference(study=study, data=support.BIOPSIES.encode(), actor=None).withdrawn == 1
    events = AuditEvent.objects.count()
    upgrade.migrate()
    assert AuditEvent.objects.count() == events


def test_an_upgrade_bars_withdrawn_photos(study):
    withdrawn = clinic.refer(photos=[clinic.photo(content=drawing())])
    Referral.objects.filter(pk=withdrawn.pk).update(consent_withdrawn_at=timezone.now())
    upgrade.migrate()
    assert offer(study, support.resaved(drawing(), "PNG")).rejected


def test_an_upgrade_holds_closed_cases_and_destroys_nothing(study, home):
    clinic.refer(consent=True)
    clinic.draw(study)
    factories.read_all(factories.add_member(study, "ana"))
    Referral.objects.update(state=State.CLOSED, closed_at=timezone.now())
    (copy := home / upgrade.COPIES_FOLDER / "copy").parent.mkdir(exist_ok=True)
    copy.touch()
    for _ in range(2):
        upgrade.migrate()
    factories.run_jobs()
    assert not study.images.readable().exists()
    assert copy.exists()
    assert "closed without a reply" in factories.client_for("manager").get("/studies/bcc/images/held/").text
    holds.keep_held(hold=study.holds.get(), actor=None)
    upgrade.migrate()
    assert Reading.objects.get().assignment.image == study.images.readable().get()


def test_restoring_that_versions_backup_finishes_it_and_asks_for_fingerprints():
    backup = BACKUPS / "0.1.0" / "backup.tar"
    tables = {name: support.unpacked(name, part.read()) for name, part in container.members(backup, container.TABLES)}
    columns = next(json.load(file) for _, file in container.members(backup, container.MANIFEST))["tables"]
    rows = json.loads(list(tables["studies_studyimage/000001.json.gz"])[-1][1])
    images = [dict(zip(columns["studies_studyimage"]["columns"], row, strict=True)) for row in rows]
    (withdrawn,) = [image for image in images if image["withdrawn_at"]]
    with Stopped() as site:
        site.manage("restore", str(backup))
        ((name,),) = query(site, f"SELECT name FROM studies_case WHERE id = {withdrawn['id']}")
        assert withdrawn["name"] not in name
        assert query(site, "SELECT path = '' FROM releases_release ORDER BY number") == [(1,), (0,)]
        assert len(list(site.home.glob("files/releases/*/*"))) == 1
        ((detail,),) = query(site, "SELECT detail FROM accounts_auditevent WHERE action = 'images.withdrawn'")
        assert json.loads(detail) == {"number": withdrawn["number"]}
        site.python("from tests.factories import run_jobs; run_jobs()")
        assert query(site, "SELECT DISTINCT length(fingerprint) FROM images_imagefile") == [(256,)]
        assert query(site, "SELECT count(*) FROM studies_hold") == [(0,)]
