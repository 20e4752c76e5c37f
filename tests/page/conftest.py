import re

import pytest

import browser as browsers
from runs import Runs


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    return Runs(tmp_path_factory.mktemp("runs"))


@pytest.fixture(scope="session", params=browsers.BROWSERS)
def session(request):
    with browsers.start(request.param) as started:
        yield started


@pytest.fixture
def browser(session):
    """No page may throw, or ask for anything but itself."""
    session.errors.clear()
    session.requests.clear()
    yield session
    session.settle()
    assert session.errors == []
    # Firefox's own style sheet has a font.
    assert [url for url in session.requests if not re.match(r"file:[^#]*[.]html(#|$)|data:font/", url)] == []
