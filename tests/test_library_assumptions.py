"""What we rely on in Django, kombu and waitress beyond their documentation. Run it before raising their bounds."""

import re
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from queue import Empty

import pytest
from django.db import connection
from django.utils import timezone
from kombu import Connection
from kombu.asynchronous import Hub
from packaging.requirements import Requirement
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser

from annotations import schema
from annotations.accounts.models import User
from annotations.compiled import Compiled
from annotations.database import consistent_read
from consensus_app import folder_broker, web_server
from tests.servers import HOST
from tests.shared_data import ROOT

CONFINED = {
    r"\.get_compiler\(": "annotations/compiled.py",
    r"\.transaction_mode\b": "annotations/database.py",
    r"django\.db\.migrations\.(executor|loader|recorder|state)": "annotations/schema.py",
    r"(from|import) kombu\.(?!exceptions)": "consensus_app/folder_broker.py",
    r"(from|import) waitress": "consensus_app/web_server.py",
}


@pytest.mark.parametrize(("use", "home"), CONFINED.items())
def test_each_undocumented_interface_is_used_in_one_file(use, home):
    sources = [
        path for package in ("annotations", "consensus_app", "frontend") for path in ROOT.glob(f"{package}/**/*.py")
    ]
    assert [path for path in sources if re.search(use, path.read_text())] == [ROOT / home]


@pytest.mark.parametrize("name", ["Django", "kombu", "waitress"])
def test_the_library_has_an_upper_bound(name):
    declared = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    assert "<" in {bound.operator for each in declared if each.name == name for bound in each.specifier}


@pytest.mark.django_db
def test_a_compiled_query_gives_every_field_as_the_orm_does():
    User.objects.create(username="ana", last_login=timezone.now())
    User.objects.create(username="bea")

    def build(name, now):
        return User.objects.filter(username=name, last_login__lte=now, is_active=True)

    def fields(users):
        values = [getattr(user, field.attname) for user in users for field in User._meta.concrete_fields]
        return [(type(value), value) for value in values]

    assert fields(Compiled(build)("ana", timezone.now())) == fields(build("ana", timezone.now())) != []


@pytest.mark.django_db(transaction=True)
def test_a_consistent_read_neither_blocks_a_writer_nor_sees_it():
    def write():
        with closing(connection):
            User.objects.create(username="ana")

    with ThreadPoolExecutor(1) as other, consistent_read():
        before = User.objects.count()
        other.submit(write).result(timeout=15)
        assert User.objects.count() == before
    assert User.objects.count() == before + 1


@pytest.mark.django_db
def test_the_migrations_describe_the_tables_that_exist():
    assert schema.applied_migrations() == schema.known_migrations()
    assert not schema.pending_migrations()
    assert {*schema.newest_tables(), schema.record_table()} == set(connection.introspection.table_names())


@pytest.fixture
def broker(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # where kombu would keep its bindings
    options = {"data_folder_in": str(tmp_path), "data_folder_out": str(tmp_path)}
    with Connection(transport=folder_broker.Transport, transport_options=options) as opened:
        yield opened


def test_kombu_sends_counts_and_takes_messages_through_our_channel(broker, tmp_path):
    (half_written := tmp_path / "0_draft").write_text('{"bo')
    with broker.SimpleQueue("live", no_ack=True) as queue:
        for number in range(3):
            queue.put(number)
        assert queue.qsize() == len(list(tmp_path.glob("*.live.msg"))) == 3
        assert [queue.get_nowait().payload for _ in range(3)] == [0, 1, 2]
        with pytest.raises(Empty):
            queue.get_nowait()
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [half_written]


def test_kombu_s_event_loop_delivers_a_waiting_message(broker):
    received = []
    with broker.SimpleQueue("live", no_ack=True) as queue, closing(Hub()) as hub:
        queue.put("wake")
        with broker.Consumer(queue.queue, callbacks=[lambda body, _: received.append(body)], no_ack=True):
            broker.register_with_event_loop(hub)
            next(hub.create_loop())
    assert broker.transport.implements.asynchronous
    assert received == ["wake"]


@pytest.mark.parametrize(
    ("length", "body", "outcome"),
    [
        ("Content-Length: 5", b"he", (False, None)),
        ("Content-Length: 100000", b"he", (True, None)),
        ("Transfer-Encoding: chunked", b"186a0\r\n" + b"x" * 100_000, (True, 413)),
    ],
    ids=["small: awaited", "large: handed on unread", "of unstated length: cut short"],
)
@pytest.mark.django_db(transaction=True)
def test_only_our_own_server_leaves_a_large_body_unread(length, body, outcome):
    with closing(web_server.listen(lambda environ, respond: [], HOST, 0)) as server:
        server.task_dispatcher.shutdown()
        request = server.channel_class.parser_class(server.adj)
    data = f"POST /login/ HTTP/1.1\r\n{length}\r\n\r\n".encode() + body
    while data:
        data = data[request.received(data) :]
    assert (request.completed, request.error and request.error.code) == outcome
    assert HTTPChannel.parser_class is HTTPRequestParser
