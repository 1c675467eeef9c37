"""The ontology in Neo4j."""

import pytest
from graphs import SAMPLE_FILE, snapshot, stored_facts
from rdflib import SKOS, Graph
from treebanks import planted

from kbc import KbcError
from kbc.cypher.browser import saved_queries
from kbc.graph import ontology
from kbc.graph.reading import read_facts

LINEAGE = ["鳞翅目", "昆虫纲", "节肢动物门", "动物界"]
FOREIGN = """
MATCH (e:Entity {key: '鳞翅目'})
CREATE (e)-[:IS_A]->(:Concept {key: '目=鳞翅目', name: 'mine'})-[:HAS_ATTRIBUTE]->(:Attribute {name: '科'})
"""


@pytest.fixture
def sample(base):
    base.import_files(SAMPLE_FILE)
    base.graph.write(FOREIGN)
    return base


@pytest.fixture
def treebank(tmp_path):
    (tmp_path / "farm.conllu").write_text(planted(1500))
    return tmp_path / "farm.conllu"


def test_the_demo_has_the_lineage_as_edges_a_tree_and_skos(demo, kbc, tmp_path):
    steps = "-[:IS_A]->".join(f"(:Concept {{name: '{name}'}})" for name in LINEAGE)
    assert kbc("--demo", "query", f"MATCH {steps} RETURN count(*) AS n", "--json") == [{"n": 1}]
    tree = kbc("--demo", "concepts").splitlines()
    indents = [next(line.index(name) for line in tree if line.strip().startswith(name)) for name in LINEAGE]
    assert indents == sorted(set(indents), reverse=True)

    moths = kbc("--demo", "concepts", "鳞翅目", "--json")
    sources = {attribute["name"]: attribute["inherited_from"] for attribute in moths["attributes"]}
    assert (sources["目=鳞翅目"], sources["纲=昆虫纲"]) == (None, "纲=昆虫纲")
    assert len(moths["members"]) == moths["size"]
    assert next(iter(moths["members"])) in kbc("--demo", "concepts", "鳞翅目")
    assert "Did you mean 鳞翅目" in kbc("--demo", "concepts", "鳞翅", fails=True)

    kbc("--demo", "export", tmp_path / "o.ttl", "--what", "ontology")
    skos = Graph().parse(tmp_path / "o.ttl")
    broader = {
        tuple(str(skos.value(end, SKOS.prefLabel)) for end in pair) for pair in skos.subject_objects(SKOS.broader)
    }
    assert tuple(LINEAGE[:2]) in broader


def test_a_second_run_replaces_the_first_and_undo_restores_the_graph(sample, kbc, treebank):
    before, facts = snapshot(sample), read_facts(sample.graph)
    assert "kbc induce" in kbc("concepts", fails=True)
    kbc("induce", "--dry-run")
    assert snapshot(sample) == before
    first = sample.induce()
    assert sample.concepts() == first.hierarchy
    size = len(snapshot(sample))
    sample.induce()
    assert len(snapshot(sample)) == size + 1  # the run's record

    from_text = kbc("induce", "--text", treebank, "--json")
    assert "dog" in {member for concept in sample.concepts().concepts for member in concept.members}
    assert sample.query("MATCH (c:Concept) RETURN count(c) AS n") == [{"n": from_text["concepts"] + 1}]
    assert read_facts(sample.graph).same_as(facts)
    assert sample.status().entities == len(facts.keys)
    assert f"{from_text['concepts']} concepts" in kbc("undo", "--yes")
    sample.undo()
    sample.undo()
    assert snapshot(sample) == before


def test_what_has_gained_someone_elses_data_outlives_its_ontology(sample, tsv, treebank):
    sample.induce(treebank)
    sample.import_files(tsv([("dog", "chases", "cat")]))
    sample.graph.write("MATCH (c:Concept {kbc_kind: 'concept'}) WITH c LIMIT 1 SET c.note = 'keep'")
    assert sample.induce().hierarchy == sample.concepts()
    assert ("dog", "chases", "cat") in stored_facts(sample)
    assert sample.query("MATCH (n) WHERE n.note = 'keep' OR n.key = 'cow' RETURN n.note AS note") == [{"note": "keep"}]


def test_a_failed_run_leaves_the_earlier_ontology_readable(sample, treebank, monkeypatch):
    first = sample.induce()
    with monkeypatch.context() as patch, pytest.raises(KbcError):
        patch.setattr(ontology.cypher, "CREATE_HOLDINGS", "RETURN 1 / 0")
        sample.induce(treebank)
    assert sample.concepts() == first.hierarchy
    sample.induce()
    assert sample.query("MATCH (c:Concept) RETURN count(c) AS n") == [{"n": first.concepts + 1}]


def test_the_saved_queries_show_concepts(sample):
    member = next(iter(sample.induce().hierarchy.find("鳞翅目").members))
    queries = [text for name, text in saved_queries().items() if "concept" in name]
    assert [bool(sample.graph.read(query, head=member)) for query in queries] == [True, True]
