import re

import pytest
from django.test import Client

from annotations.accounts import links, mail
from annotations.errors import Unavailable
from annotations.studies.selectors import invitation_for
from annotations.studies.services import members
from tests.factories import import_labels, make_study


def works(link):
    return "Your username is" in Client().get(link, follow=True).text


def test_only_the_newest_password_link_works(ana, admin, client):
    first = links.password_link(ana)
    opened = client.get(first).url
    second = links.issue_password_link(user=ana, actor=admin)
    assert (works(first), works(second)) == (False, True)
    late = client.post(opened, {"new_password1": "another long one", "new_password2": "another long one"})
    assert "replaced by a newer one" in late.text


def test_a_mailed_link_replaces_an_admins_only_once_it_has_gone(ana, mail_server):
    by_admin = links.password_link(ana)
    mail_server.server.start()
    mail_server.busy = True
    with pytest.raises(Unavailable):
        mail.send_reset_mail(ana)
    assert works(by_admin)
    mail_server.busy = False
    mail.send_reset_mail(ana)
    mailed = re.search(r"http\S+", mail_server.messages[0].get_content())[0]
    assert (works(by_admin), works(mailed)) == (False, True)


def test_only_the_newest_link_to_become_a_rater_works(admin):
    import_labels(study := make_study(), "image,rater,PN\na,D1,1\n")
    rater = study.members.get(name="D1")
    first, second = (members.invite(study=study, role="rater", member=rater, actor=admin) for _ in range(2))
    assert (invitation_for(first), invitation_for(second).member) == (None, rater)
