"""Fill the gaps in a DataFrame, and read the hierarchy as a networkx graph. Needs pandas.

It works on the server that NEO4J_URI names, or else on kbc's private one, and takes back all that it writes.
For a driver of your own, write KnowledgeBase(driver, database).
"""

from importlib.resources import files

import pandas

from kbc import KnowledgeBase


def main() -> None:
    with (files("kbc.examples") / "infobox.tsv").open(encoding="utf-8") as sample:
        triples = pandas.read_csv(sample, sep="\t", names=["head", "relation", "tail"])
    with KnowledgeBase() as base:
        imported = base.import_triples(triples)
        proposals = pandas.DataFrame(base.propose("门", dry_run=True).proposals)
        print(proposals[["head", "relation", "tail", "confidence"]].head())
        hierarchy = base.induce(dry_run=True).hierarchy.to_networkx()
        print("鳞翅目 is a kind of", *hierarchy.successors("目=鳞翅目"))
        base.undo(imported.run)


if __name__ == "__main__":
    main()
