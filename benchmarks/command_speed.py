"""Every command, through the command line and the API, at two sizes; and the main job on a very large graph."""

import tempfile
from pathlib import Path

import numpy as np
from common import header, private_base, row
from generated import RELATION, write_encyclopedia
from meters import command, measured


def _steps(base, file, head, tail):
    """Each is a name, a command line, and the same call; None where that would only repeat a long fit."""
    out = file.with_name("out.csv")
    text = file.with_name("text.txt")
    text.write_text(file.read_text("utf-8").replace("\t", ""), "utf-8")
    return [
        ("`import`", ["import", file], None),
        ("`import` again", ["import", file], lambda: base.import_files(file)),
        ("`--help`", ["--help"], None),
        ("`status`", ["status"], base.status),
        ("first `propose -r`", ["propose", "-r", RELATION], None),
        ("`propose -r`, the same again", ["propose", "-r", RELATION], lambda: base.propose(RELATION)),
        (
            "`propose -r`, fitted, another target",
            ["propose", "-r", RELATION, "--precision", 0.91],
            lambda: base.propose(RELATION),
        ),
        ("`predict`", ["predict", head, RELATION], lambda: base.predict([(head, RELATION, None)])),
        ("`explain`", ["explain", head, RELATION, tail], lambda: base.explain(head, RELATION, tail)),
        ("`export`", ["export", out, "--overwrite"], lambda: base.export(out, overwrite=True)),
        ("`accept -r`", ["accept", "-r", RELATION], None),
        ("`undo`", ["undo", "--yes"], None),
        ("`audit`", ["audit"], None),
        ("`induce`", ["induce"], None),
        ("`concepts`", ["concepts"], base.concepts),
        ("`evaluate`", ["evaluate"], None),
        ("`vectors`", ["vectors", text, "-o", out, "--overwrite", "--epochs", 1], None),
    ]


def _times(facts):
    with tempfile.TemporaryDirectory() as folder, private_base() as base:
        file = Path(folder, "facts.tsv")
        head, tail = next(iter(write_encyclopedia(file, facts).items()))
        return {
            name: (command(base, *words), call and measured(call))
            for name, words, call in _steps(base, file, head, tail)
        }


def every_command(facts):
    small, large = _times(facts), _times(10 * facts)
    header(
        "command", f"{facts:,} facts: s", "GB", "API s", f"{10 * facts:,}: s", "GB", "API s", "time ratio", "GB ratio"
    )
    for name in small:
        (a, _), (b, _) = pairs = small[name], large[name]
        cells = [cell for cli, api in pairs for cell in (cli.seconds, cli.gigabytes, api and api.seconds)]
        row(
            name,
            *(f"{x:.2f}" if x else "" for x in cells),
            f"{b.seconds / a.seconds:.1f}",
            f"{b.gigabytes / a.gigabytes:.1f}",
        )


def at_scale(facts):
    with tempfile.TemporaryDirectory() as folder, private_base() as base:
        truth = write_encyclopedia(file := Path(folder, "facts.tsv"), facts)
        header("command", "seconds", "GB with the server", "result")
        run = command(base, "import", file, with_server=True)
        row("`import`", round(run.seconds), f"{run.gigabytes:.1f}", f"{run.result['added']:,} facts")
        run = command(base, "status", with_server=True)
        row("`status`", round(run.seconds), f"{run.gigabytes:.1f}", f"{run.result['entities']:,} entities")
        run = command(base, "propose", "-r", RELATION, with_server=True)
        proposals = run.result["proposals"]
        gaps = run.result["relations"][0]["gaps"]
        stated, right = np.mean([(p["confidence"], truth.get(p["head"]) == p["tail"]) for p in proposals], axis=0)
        outcome = f"{len(proposals):,} of {gaps:,} gaps; {stated:.3f} stated, {right:.3f} right"
        row("first `propose -r`", round(run.seconds), f"{run.gigabytes:.1f}", outcome)
