import pytest

from annotations.accounts.models import User
from annotations.errors import Conflict
from annotations.studies.services import members
from tests.factories import add_member, client_for, make_study, make_user


@pytest.mark.django_db
@pytest.mark.parametrize("loss", ["role", "is_active", "is_superuser"])
def test_a_link_stops_working_when_its_issuer_may_no_longer_invite(loss):
    study, issuer = make_study(), make_user("ana", admin=loss == "is_superuser")
    add_member(make_study("other"), "ana", "manager")
    member = add_member(study, "ana", "rater" if issuer.is_admin else "manager")
    url = f"/join/{members.invite(study=study, role='manager', actor=issuer)}/"
    assert client_for(None).get(url).status_code == 200
    if loss == "role":
        members.update_member(member=member, actor=make_user("manager"), is_manager=False)
    else:
        User.objects.filter(pk=issuer.pk).update(**{loss: False})
    assert client_for(None).get(url).status_code == 404
    with pytest.raises(Conflict):
        members.accept_invitation(invitation=study.invitations.get(), user=issuer)
