"""All speed figures: uv run --with pykeen benchmarks/speed.py DATA [PART]..."""

from pathlib import Path

import click

PARTS = ("neo4j", "training", "anipla", "wn18rr", "commands", "scale")


@click.command()
@click.argument("data", type=Path)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--facts", default=20_000, help="The smaller size for `commands`.")
@click.option("--most-facts", default=10_000_000, help="The size for `scale`.")
@click.option("--seconds", default=600, help="PyKEEN's time in the races on anipla and wn18rr.")
def main(data, parts, facts, most_facts, seconds):
    for part in parts or PARTS:
        print(f"\n## {part}\n", flush=True)
        if part == "neo4j":
            from neo4j_speed import import_and_read

            import_and_read([data / "gaps" / "infobox.tsv", data / "files" / "plants_checklist.tsv"])
        elif part in ("commands", "scale"):
            import command_speed

            command_speed.every_command(facts) if part == "commands" else command_speed.at_scale(most_facts)
        else:
            import training_speed  # needs PyKEEN

            if part == "training":
                training_speed.ntn_epoch(data / "kb" / "anipla")
                training_speed.share_of_peak(data / "kb" / "codex-s")
            else:
                training_speed.race(data / "kb" / part, seconds)


if __name__ == "__main__":
    main()
