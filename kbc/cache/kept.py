"""The last completer, kept in memory while the facts and the settings stay the same."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from kbc.cache import fingerprints
from kbc.data.facts import Facts
from kbc.runtime import progress
from kbc.settings import Settings

if TYPE_CHECKING:
    from kbc.completion.completer import Completer


class Call(NamedTuple):
    """Of a method of `Completer`, with all that its result depends on."""

    facts: Facts
    settings: Settings
    folder: Path  # of the saved models
    method: str
    arguments: tuple[object, ...]


class KeptCompleter:
    def __init__(self) -> None:
        self._kept: tuple[object, Completer] | None = None

    def answer(self, call: Call) -> Any:
        with progress.stage("Loading torch"):
            from kbc.cache.model_files import ModelFiles
            from kbc.completion.completer import Completer
            from kbc.models.devices import falling_back

        def answer(settings: Settings) -> Any:
            key = fingerprints.of_settings(settings), settings.device, call.folder, fingerprints.of_models(call.folder)
            if not (self._kept and self._kept[0] == key and self._kept[1].facts.same_as(call.facts)):
                self._kept = key, Completer(call.facts, settings, ModelFiles(call.folder))
            result = getattr(self._kept[1], call.method)(*call.arguments)
            self._kept = (*key[:-1], fingerprints.of_models(call.folder)), self._kept[1]
            return result

        return falling_back(answer, call.settings)
