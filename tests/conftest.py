import gc
import os
import shutil
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg
import pytest
from hypothesis import settings

from monitor.engine.derivation import prepare
from monitor.logs import configure_logs
from monitor.store.database import Database
from tests.processes import Postgres

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

SLOW_FIXTURES = {"postgres_server", "program", "shared"}
SLOW_FOLDERS = {"engine", "faults", "notifications", "operations", "service", "web"}
SLOW_FILES = {"test_demo", "test_installation", "test_replay", "test_trials", "test_trust"}


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since many tests spend their time waiting for a server."""
    return os.cpu_count() + 1


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Whatever runs the whole service, many trials, a real server or the archives is slow."""
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        if (
            parameters.get("database_url") == "postgres"
            or SLOW_FIXTURES.intersection(item.fixturenames)
            or (item.path.parent.name in SLOW_FOLDERS and item.path.name.startswith("test_"))
            or item.path.stem in SLOW_FILES
        ):
            item.add_marker(pytest.mark.slow)


def pytest_collection_finish():
    """Tests run under the command's settings for logs and for the garbage collector."""
    configure_logs()
    gc.set_threshold(50_000)
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI has everything installed, so a test that skips there has failed."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def _apart_from_any_installation(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # tests start many processes
        for name in [name for name in os.environ if name.startswith("FLARE_MONITOR_")]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the real archives in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def program():
    def find(name):
        tools = Path(__file__).parents[1] / ".tools/programs/bin"
        path = os.pathsep.join([str(tools), os.environ["PATH"]])
        return shutil.which(name, path=path) or pytest.skip(f"needs {name}")

    return find


@pytest.fixture(scope="session")
def postgres_server():
    with Postgres() as server:
        yield server


@contextmanager
def _new_database(server, template="template1"):
    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(server.url(), autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} TEMPLATE {template}")
        yield name
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def migrated_template(postgres_server):
    with _new_database(postgres_server) as name:
        with Database(postgres_server.url(name)) as database:
            prepare(database, None)
        yield name


@pytest.fixture
def postgres_url(postgres_server, request):
    """An empty database. For a test that opens it as `database`, it is migrated already."""
    migrated = "database" in request.fixturenames
    template = request.getfixturevalue("migrated_template") if migrated else "template1"
    with _new_database(postgres_server, template) as name:
        yield postgres_server.url(name)


@pytest.fixture
def sqlite_url(tmp_path):
    return f"sqlite:///{tmp_path}/monitor.db"


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    return request.getfixturevalue(f"{request.param}_url")


@pytest.fixture(scope="session")
def empty_sqlite_file(tmp_path_factory):
    """Copying it is far quicker than running the migrations for each test."""
    file = tmp_path_factory.mktemp("empty") / "monitor.db"
    with Database(f"sqlite:///{file}") as database:
        prepare(database, None)
    return file


def _start_from(empty, url):
    if url.startswith("sqlite") and not (file := Path(url.removeprefix("sqlite:///"))).exists():
        shutil.copy(empty, file)


@pytest.fixture
def database(database_url, empty_sqlite_file):
    _start_from(empty_sqlite_file, database_url)
    with Database(database_url) as database:
        prepare(database, None)
        yield database


@pytest.fixture
def sqlite_database(sqlite_url, empty_sqlite_file):
    _start_from(empty_sqlite_file, sqlite_url)
    with Database(sqlite_url) as database:
        prepare(database, None)
        yield database
