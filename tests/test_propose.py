import shlex

from graphs import SAMPLE, snapshot, stored_facts, taxonomy, write_proposals

from kbc.commands import cli

NTN = ["--model", "ntn"]


def test_the_demo_makes_the_papers_inference(demo):
    assert ("荔枝巢蛾", "门", "节肢动物门") in SAMPLE
    (proposal,) = (p for p in demo["proposals"] if (p["head"], p["relation"]) == ("荔枝异形小卷蛾", "门"))
    assert proposal["tail"] == "节肢动物门"
    assert proposal.keys() >= {"confidence", "threshold", "reason"}


def test_the_demo_has_its_own_store(demo, kbc, monkeypatch):
    monkeypatch.setenv("NEO4J_URI", "not even an address")
    assert kbc("--demo", "status", "--json")["proposals"] == len(demo["proposals"])
    assert "kbc --demo review" in kbc("--demo", "status")


def test_asking_through_the_command_line(demo, kbc, tsv):
    assert "裸子植物门" in kbc("--demo", "predict", "从未见过松", "门", "--top", 1)
    first, second = kbc(
        "--demo", "predict", "--file", tsv([("从未见过蛾", "目"), ("_", "目", "鳞翅目")]), "--top", 2, "--json"
    )
    assert (first["answers"][0]["entity"], len(second["answers"])) == ("鳞翅目", 2)
    assert "does not seem to apply" in kbc("--demo", "explain", "麻婆豆腐", "门", "脊索动物门")
    assert "Did you mean 主要食材" in kbc("--demo", "propose", "--relation", "食材", fails=True)


def test_propose_replaces_only_its_own_undecided_proposals(kbc, base, tsv):
    truth, kept = taxonomy(species=400, kept=0.8)
    kbc("import", tsv(kept))
    base.graph.write("MATCH (a:Entity) WITH a LIMIT 1 CREATE (a)-[:PROPOSED {relation: '门', mine: true}]->(a)")
    facts, before = stored_facts(base), snapshot(base)
    planned = kbc("propose", "-r", "门", "--min-confidence", 0.6, "--dry-run", *NTN, "--json")
    assert snapshot(base) == before
    assert kbc("train", *NTN, "--json")["how"] == "reused"

    orders = kbc("propose", "-r", "目", "--min-confidence", 0.6, *NTN, "--json")["proposals"]
    first, second = (kbc("propose", "-r", "门", "--min-confidence", 0.6, *NTN, "--json")["proposals"] for _ in range(2))
    assert first == second
    assert len(planned["proposals"]) >= len(first) > 20
    assert sorted(p.triple for p in base.proposals()) == sorted(
        (p["head"], p["relation"], p["tail"]) for p in first + orders
    )
    assert sum(p.triple in truth for p in base.proposals()) > 0.7 * len(first + orders)
    assert stored_facts(base) == facts

    rejected, accepted = (p.triple for p in base.proposals("门")[:2])
    base.reject([rejected])
    base.accept([accepted])
    assert kbc("train", *NTN, "--json")["how"] == "refreshed"
    kbc("propose", "-r", "门", "--min-confidence", 0, *NTN)
    assert not any(p.triple == rejected or p.head == accepted[0] for p in base.proposals("门"))


def test_ten_facts_get_marked_guesses_and_a_command_that_writes_them(kbc, base, tsv):
    facts = [(name, "纲", "昆虫纲") for name in ("巢蛾", "夜蛾", "天蛾")] + [
        ("巢蛾", "门", "节肢动物门"),
        ("夜蛾", "门", "节肢动物门"),
    ]
    facts += [(name, "纲", "鸟纲") for name in ("麻雀", "云雀", "山雀")] + [
        ("麻雀", "门", "脊索动物门"),
        ("云雀", "门", "脊索动物门"),
    ]
    kbc("import", tsv(facts))
    shown = kbc("propose")
    assert "Uncalibrated" in shown
    assert base.proposals() == []
    kbc(*shlex.split(next(line for line in shown.splitlines() if "anyway" in line).split(": kbc")[1], comments=True))
    assert {p.triple for p in base.proposals()} == {("天蛾", "门", "节肢动物门"), ("山雀", "门", "脊索动物门")}


def test_a_dry_run_says_what_it_would_replace_and_gives_the_real_command(kbc, base, tsv):
    kbc("import", tsv([("a", "r", "x"), ("b", "s", "x"), ("c", "s", "x")]))
    write_proposals(base, [("b", "r", "x"), ("c", "r", "x"), ("a", "s", "x")])
    shown = kbc("propose", "--dry-run", "-r", "r", *NTN)
    assert "in place of 2 undecided ones" in shown
    assert shown.endswith("Next: kbc propose -r r --model ntn\n")


def test_a_graph_of_one_fact_is_no_error(kbc, base, tsv):
    kbc("import", tsv([("a", "r", "b")]))
    assert kbc("propose", "--json")["proposals"] == []
    assert kbc("audit", "--json")["suspects"] == []


def test_every_command_takes_json_and_shows_an_example():
    for command in cli.commands.values():
        assert "as_json" in [parameter.name for parameter in command.params]
        assert f"Example: kbc {command.name}" in command.help
