"""Model files: arrays and JSON in one archive. They are a cache, so a stale or damaged one is rebuilt."""

import json
import shutil
import zipfile
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np

from kbc.cache import fingerprints
from kbc.completion.model import Model
from kbc.confidence.absence import Absence
from kbc.confidence.calibration import Calibration
from kbc.confidence.calibration_set import CalibrationSet
from kbc.confidence.curves import Curve
from kbc.data.facts import Facts
from kbc.data.index import Index
from kbc.data.schema import Schema
from kbc.errors import KbcError
from kbc.evidence.ensemble import Ensemble
from kbc.ranking.openmp import lightgbm
from kbc.ranking.ranker import Ranker
from kbc.runtime import distributed, storage
from kbc.settings import Settings

KEPT = 6  # model files for one graph


def fitted(
    facts: Facts, settings: Settings, folder: Path, refit: bool = False, shard: tuple[int, Model] | None = None
) -> tuple[Model, str]:
    """The model for these facts, and whether it was "reused", "refreshed" or "fitted".

    A `shard` after the first is given by its number and the first's model.
    """
    name = fingerprints.of_settings(settings)
    path = folder / name / f"{shard[0]}.npz" if shard else folder / f"{name}.npz"
    content = None if refit else distributed.once(lambda: _load(path))
    old = _restored(content, settings) if content else None
    if old and old.facts.same_as(facts):
        return old, "reused"
    refreshed = old and old.refreshed(facts)
    model = refreshed or (shard[1].applied_to(facts) if shard else Model.fit(facts, settings))
    if distributed.leading():
        _save(model, path)
        for surplus in sorted(folder.glob("*.npz"), key=lambda file: -file.stat().st_mtime)[KEPT:]:
            surplus.unlink(missing_ok=True)
            shutil.rmtree(surplus.with_suffix(""), ignore_errors=True)
    return model, "refreshed" if refreshed else "fitted"


def _save(model: Model, path: Path) -> None:
    arrays: dict[str, Any] = {}

    def set_aside(array: np.ndarray[Any, Any]) -> dict[str, str]:
        arrays[name := f"array{len(arrays)}"] = array
        return {"$array": name}

    ranker = model.ranker
    content = {
        "facts": {field.name: getattr(model.facts, field.name) for field in fields(Facts)},
        "states": model.ensemble.states,
        "boosters": [booster.model_to_string() for booster in (ranker.first_stage, *ranker.rerankers) if booster],
        "held_out": vars(model.held_out),
        "calibration": asdict(model.calibration),
        "drift": model.drift,
    }
    text = json.dumps(content, default=set_aside).encode()
    try:
        with storage.replacing(path) as file:
            np.savez(file, json=np.frombuffer(text, np.uint8), **arrays)
    except OSError as error:
        raise KbcError(
            f"Cannot save the model in {path.parent}: {error.strerror}. The graph is unchanged. "
            "Free some space, or set KBC_HOME to another folder."
        ) from error


def _load(path: Path) -> dict[str, Any] | None:
    try:
        # The archive's checksums catch damage.
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            return json.loads(
                archive["json"].tobytes(), object_hook=lambda x: archive[x["$array"]] if "$array" in x else x
            )
    except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile):
        return None


def _restored(content: dict[str, Any], settings: Settings) -> Model:
    ensemble = Ensemble(Index(Facts(**content["facts"])), settings, content["states"])
    boosters = [lightgbm.Booster(model_str=text) for text in content["boosters"]]
    curves = content["calibration"]
    absence = Absence(**curves["absence"] | {"curve": Curve(**curves["absence"]["curve"])})
    calibration = Calibration(
        Curve(**curves["empty"]), Curve(**curves["filled"]), absence, curves["rate"], curves["single_valued"]
    )
    ranker = Ranker(ensemble.features, next(iter(boosters), None), boosters[1:])
    return Model(
        ensemble, Schema(ensemble.index), ranker, CalibrationSet(**content["held_out"]), calibration, content["drift"]
    )
