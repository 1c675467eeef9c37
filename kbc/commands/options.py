"""What the commands share."""

import functools
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click

from kbc.settings import CHOICES, Settings

if TYPE_CHECKING:
    from kbc.knowledge_base import KnowledgeBase

Command = Callable[..., None]
FILE = click.Path(path_type=Path)
SHARE = click.FloatRange(0, 1)

as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
overwrite = click.option("--overwrite", is_flag=True, help="Replace the file if it exists.")
relations = click.option("--relation", "-r", "relations", multiple=True, help="Only this relation; may be repeated.")


def _choice(name: str, help_text: str) -> Callable[[Command], Command]:
    return click.option(
        f"--{name}",
        type=click.Choice(CHOICES[name]),
        default=getattr(Settings, name),
        show_default=True,
        help=help_text,
    )


_SETTINGS = {
    "model": _choice("model", "What to fit."),
    "unit": _choice("unit", "What names are split into."),
    "vectors": click.option("--vectors", type=FILE, help="Start from this word2vec or GloVe file."),
    "dictionary": click.option("--dictionary", type=FILE, help="A jieba user dictionary, for --unit word."),
    "activation": _choice("activation", "Of NTN and the single-layer model."),
    "optimiser": _choice("optimiser", "lbfgs is the NTN paper's, and slower."),
    "epochs": click.option("--epochs", type=click.IntRange(1), help="By default, chosen from the data's size."),
    "quick": click.option("--quick", is_flag=True, help="Fit in a fraction of the time, for fewer proposals."),
    "seed": click.option("--seed", type=int, default=0, show_default=True),
    "device": click.option("--device", help="cpu, cuda, cuda:1 ...; by default CUDA where there is one."),
}


def settings(*names: str) -> Callable[[Command], Command]:
    """Add the model options, or those named, and pass them on as one `settings` argument."""
    chosen = names or tuple(field.name for field in fields(Settings))

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_settings(**arguments: Any) -> None:
            given = {name: arguments.pop(name) for name in chosen}
            command(settings=Settings(**given), **arguments)

        return functools.reduce(
            lambda inner, name: _SETTINGS[name](inner), reversed(chosen), cast(Command, with_settings)
        )

    return decorate


def on_demo() -> bool:
    root = click.get_current_context().find_root()
    return root.params["demo"] or root.invoked_subcommand == "demo"


def knowledge_base() -> "KnowledgeBase":
    from kbc.knowledge_base import KnowledgeBase  # --help should not wait for the driver

    return click.get_current_context().with_resource(KnowledgeBase.for_demo() if on_demo() else KnowledgeBase())


def place(base: "KnowledgeBase") -> str:
    """Where a command wrote."""
    database = "" if base.private or not base.graph.database else f", database {base.graph.database}"
    return f"{'the private Neo4j' if base.private else 'Neo4j'} at {base.graph.address}{database}"
