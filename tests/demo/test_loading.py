import re

import pytest
from django.contrib.auth.hashers import check_password

from annotations.accounts.models import User
from annotations.referrals.models import Referral
from annotations.studies.models import Study
from concordance.errors import InputError
from consensus_app.demo.loading import load_demo
from tests.factories import ALL_ABSENT, client_for, make_user, run_jobs

pytestmark = pytest.mark.django_db


def test_the_demo_gives_the_papers_figures_and_survives_a_restart():
    load_demo()
    run_jobs()
    found = client_for("demo-manager").get("/api/v1/studies/demo/agreement/").json()
    assert found["questions"]["PN"]["fleiss_kappa"]["value"] == pytest.approx(0.1416, abs=5e-5)
    assert all("synthetic" in study.title for study in Study.objects.all())
    drawn = client_for("demo-manager").get("/api/v1/studies/demo-regions/regions/").json()["questions"]
    assert 0.2 < drawn["AT"]["dice"]["value"] < drawn["border"]["dice"]["value"] < 1
    rater = client_for("demo-rater")
    work = rater.get("/api/v1/studies/demo/next/").json()
    assert (work["done"], work["total"]) == (0, 204)
    rater.put(f"/api/v1/assignments/{work['assignments'][0]['id']}/reading/", {"answers": ALL_ABSENT})
    referrals = Referral.objects.count()

    logins = re.findall(r"username (\S+) +password (\S+)", "\n".join(load_demo()))
    assert len(logins) == 4
    assert all(check_password(password, User.objects.get(username=name).password) for name, password in logins)
    assert client_for("demo-rater").get("/api/v1/studies/demo/next/").json()["done"] == 1
    assert Referral.objects.count() == referrals > 0
    assert not User.objects.filter(is_superuser=True).exists()


def test_the_demo_never_takes_over_a_real_account():
    make_user("demo-manager")
    with pytest.raises(InputError, match="already uses"):
        load_demo()
