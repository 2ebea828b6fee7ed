import sys

import matplotlib as mpl
import pytest
import scipy.linalg  # noqa: F401
from hypothesis import settings
from threadpoolctl import threadpool_limits

from tests.support.paths import DATA

pytest.register_assert_rewrite("tests.support.cluster", "tests.support.tables")
mpl.use("agg")
# The idle threads of NumPy's and SciPy's BLAS spin, and would starve tests on other workers.
threadpool_limits(1, "blas")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    if not DATA.is_dir():
        pytest.skip("the public test data is not in ../shared/data")
    return DATA


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture
def write(tmp_path):
    """Saves text, with its line ends as given, and returns the path."""

    def write(text, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return path

    return write


@pytest.fixture(scope="module")
def running_client():
    from tests.support.cluster import start_client  # Some tests run without Dask.

    with start_client() as client:
        yield client


@pytest.fixture
def client(running_client):
    """However a call ends, it leaves no task running and nothing in the workers' memory."""
    from tests.support.cluster import wait_until_idle

    yield running_client
    wait_until_idle(running_client)
