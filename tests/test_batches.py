"""Transactions stay small, whatever the shape of the run."""

from graphs import snapshot
from hypothesis import given
from hypothesis import strategies as st

from kbc.graph import batches
from kbc.graph.connection import Connection


@given(st.lists(st.integers(1, 30)), st.integers(1, 50))
def test_a_batch_passes_its_budget_only_by_its_last_item(costs, budget):
    parts = batches.split(costs, budget, costs)
    assert [cost for part in parts for cost in part] == costs
    assert all(part and sum(part[:-1]) < budget for part in parts)


def test_long_values_and_many_relations_are_spread_over_transactions(base, monkeypatch):
    statements, writing = [], Connection.writing

    def watched(self, work):
        return writing(
            self, lambda run: work(lambda query, /, **values: statements.append(values) or run(query, **values))
        )

    monkeypatch.setattr(Connection, "writing", watched)
    base.import_triples([(f"d{i}", "text", f"{i}" + "x" * 500_000) for i in range(12)])
    assert 0 < max(sum(map(len, values.get("names") or [])) for values in statements) < 3_000_000
    base.undo()
    statements.clear()
    base.import_triples([("wide", f"column {i}", "v") for i in range(500)])
    assert 0 < max(len(values.get("heads", [])) for values in statements) <= 200
    base.undo()
    assert 0 < max(len(values.get("ids", [])) for values in statements) <= 200
    assert snapshot(base) == []
