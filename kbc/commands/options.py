"""What the commands share."""

import functools
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, cast

import click

from kbc.settings import CHOICES, Settings
lazy from kbc.knowledge_base import KnowledgeBase  # --help should not wait for the driver

Command = Callable[..., None]
FILE = click.Path(path_type=Path)
SHARE = click.FloatRange(0, 1)
COUNT = click.IntRange(1)

as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
overwrite = click.option("--overwrite", is_flag=True, help="Replace the file if it exists.")
texts = click.option("--texts", type=FILE, help="A file of key, text rows that describe the entities.")
relations = click.option(
    "--relation", "-r", "relations", multiple=True, metavar="R", help="Only this relation; may be repeated."
)


def relation_words(names: Iterable[str]) -> list[str]:
    """For a suggested command."""
    return [word for name in dict.fromkeys(names) for word in ("--relation", name)]


def settings_words(given: Settings) -> list[str]:
    """Likewise: the model options that differ from their defaults."""
    words = []
    for name, value in vars(given).items():
        if value != getattr(Settings, name):
            words += [f"--{name}"] if value is True else [f"--{name}", str(value)]
    return words


class ModelOption(click.Option):
    pass


class Fitting(click.Command):
    """Its help lists the model options apart, as few users need them."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, of_model in (("Options", False), ("Model options", True)):
            own = (option for option in self.get_params(ctx) if isinstance(option, ModelOption) == of_model)
            with formatter.section(title):
                formatter.write_dl([row for option in own if (row := option.get_help_record(ctx))], col_max=20)


_option = functools.partial(click.option, cls=ModelOption)


def _choice(name: str, help_text: str) -> Callable[[Command], Command]:
    choices = click.Choice(CHOICES[name])
    default = getattr(Settings, name)
    return _option(f"--{name}", type=choices, default=default, show_default=True, help=help_text)


_SETTINGS = {
    "quick": _option("--quick", is_flag=True, help="Fit in a fraction of the time, for fewer proposals."),
    "model": _choice("model", "What to fit."),
    "unit": _choice("unit", "What names are split into."),
    "vectors": _option("--vectors", type=FILE, help="Start from this word2vec or GloVe file."),
    "dictionary": _option("--dictionary", type=FILE, help="A jieba user dictionary, for --unit word."),
    "encoder": _option(
        "--encoder", metavar="NAME", help="The pretrained text encoder: a name on the model hub, a folder, or none."
    ),
    "activation": _choice("activation", "Of NTN and the single-layer model."),
    "optimiser": _choice("optimiser", "lbfgs is the NTN paper's, and slower."),
    "epochs": _option("--epochs", type=COUNT, metavar="N", help="By default, chosen from the data's size."),
    "seed": _option("--seed", type=int, metavar="N", default=0, show_default=True, help="Of the random choices."),
    "device": _option("--device", metavar="D", help="cpu, cuda, cuda:1 ...; by default CUDA where there is one."),
}


def settings(*names: str) -> Callable[[Command], Command]:
    """Add the model options, or those named, and pass them on as one `settings` argument."""
    chosen = names or tuple(_SETTINGS)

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


def knowledge_base() -> KnowledgeBase:
    return click.get_current_context().with_resource(KnowledgeBase.for_demo() if on_demo() else KnowledgeBase())


def place(base: KnowledgeBase) -> str:
    """Where a command wrote."""
    database = "" if base.private or not base.graph.database else f", database {base.graph.database}"
    return f"{'the private Neo4j' if base.private else 'Neo4j'} at {base.graph.address}{database}"
