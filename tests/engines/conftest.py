import pytest

from tests.shared_data import unavailable


@pytest.fixture(scope="module", params=["firefox", "webkit"])
def engine(request, tmp_path_factory):
    """A running browser's driver, and its screen."""
    from tests.engines import programs

    if missing := programs.missing_packages(request.param):
        unavailable(f"Not installed: {', '.join(missing)}")
    home = tmp_path_factory.mktemp(request.param)
    with programs.virtual_screen(home) as screen, programs.running(request.param, screen) as driver:
        yield driver, screen


@pytest.fixture
def window_for(engine, live_server, transactional_db, settings):
    """`window_for(user)`: the browser, signed in. A script error or a breach of the security policy fails the test."""
    from tests.engines.relay import BLANK_PAGE, Relay
    from tests.engines.window import Window
    from tests.factories import client_for

    window = Window(*engine, Relay(live_server.url))

    def signed_in(user, layout="us"):
        session = client_for(user).cookies[settings.SESSION_COOKIE_NAME]
        window.screen.use_layout(layout)
        window.go(BLANK_PAGE)
        window.driver.delete_all_cookies()
        window.driver.add_cookie({"name": session.key, "value": session.value})
        return window

    yield signed_in
    try:
        window.relay.connect()
        window.go(BLANK_PAGE)
        assert not window.take_faults()
    finally:
        window.relay.cut()  # the tables are emptied next, which would deadlock with a request that is still running
