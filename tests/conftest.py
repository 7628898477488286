"""Services for any test. The live ones start on first use, and last until the tests end."""

import pytest


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """`shapegram serve` with no key. `server.url` is its address, and `server.http` an httpx client for it."""
    from benchmarks.harness.deployments import embedded

    with embedded(tmp_path_factory.mktemp("embedded")) as deployment:
        yield deployment


@pytest.fixture(scope="session")
def postgres():
    from benchmarks.harness.servers import Postgres, missing_programs

    if missing := missing_programs():
        pytest.skip(f"the PostgreSQL and Redis tests need {', '.join(missing)}")
    private = Postgres()
    yield private
    private.close()


@pytest.fixture(scope="session")
def cluster(tmp_path_factory, postgres):
    """An API, and two single-threaded workers on the long queue, of which one also takes short jobs."""
    from benchmarks.harness.deployments import Cluster

    with Cluster(tmp_path_factory.mktemp("cluster"), postgres, [(), ("--queue", "long")], threads=1) as deployment:
        yield deployment


@pytest.fixture(scope="session", params=["server", "cluster"])
def stack(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["sqlite", "postgresql"])
def start(request, tmp_path, monkeypatch):
    """Makes an empty service inside this process, with the given settings."""
    from tests.in_process import InProcess

    monkeypatch.setattr("shapegram.worker.lease.STOP_SECONDS", None)  # A job that is slow to stop must not end pytest.
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
    started = []

    def with_settings(**settings):
        started.append(InProcess(data_dir=tmp_path, database_url=url, **settings))
        return started[-1]

    yield with_settings
    for service in started:
        service.engine.dispose()


@pytest.fixture
def local(start):
    return start()
