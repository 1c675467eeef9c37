"""Tests use real Neo4j servers of their own, and never the one that NEO4J_URI names."""

import json
import os

import pytest
from click.testing import CliRunner
from graphs import SAMPLE, taxonomy
from hypothesis import HealthCheck, settings

from kbc import KnowledgeBase, Settings
from kbc.commands import cli
from kbc.completion.model import Model
from kbc.data.facts import Facts
from kbc.graph.server import PrivateServer

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home 家")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("NEO4J_")]:
            patch.delenv(name)
        patch.setenv("KBC_HOME", str(folder))
        patch.setenv("KBC_BACKGROUND", "0")
        yield folder
    for store in (folder, folder / "demo"):
        PrivateServer(store).stop()


@pytest.fixture
def base(home):
    """An empty graph."""
    with KnowledgeBase() as base:
        base.graph.write("MATCH (n) DETACH DELETE n")
        yield base


@pytest.fixture(scope="session")
def kbc():
    """Run a command. With --json the result is parsed; with fails=True it is the error's text."""

    def run(*arguments, fails=False, **options):
        result = CliRunner().invoke(cli, [str(word) for word in arguments], catch_exceptions=False, **options)
        assert (result.exit_code != 0) == fails, result.output
        if fails:
            return result.stderr
        return json.loads(result.stdout) if "--json" in arguments else result.stdout

    return run


@pytest.fixture
def tsv(tmp_path):
    def write(rows, name="facts.tsv"):
        path = tmp_path / name
        path.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
        return path

    return write


@pytest.fixture(scope="session")
def demo(kbc):
    """What `kbc demo` proposed. Tests leave the demo's graph as it is."""
    return kbc("demo", "--json")


@pytest.fixture(scope="session")
def sample_model():
    return Model.fit(Facts.from_triples(SAMPLE), Settings())


@pytest.fixture(scope="session")
def thinned_taxonomy():
    """All true facts, and a model fitted on four fifths of them."""
    truth, kept = taxonomy(species=700, kept=0.8)
    return truth, Model.fit(Facts.from_triples(kept), Settings())
