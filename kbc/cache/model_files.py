"""Model files: arrays and JSON in one archive. They are a cache, so a stale or damaged one is rebuilt."""

import hashlib
import io
import json
import shutil
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from kbc.cache import fingerprints
from kbc.completion.model import Model, Weighing
from kbc.confidence.absence import Absence
from kbc.confidence.calibration import Calibration
from kbc.confidence.calibration_set import CalibrationSet
from kbc.confidence.curves import Curve
from kbc.data.facts import Facts
from kbc.data.index import Index
from kbc.data.properties import Property
from kbc.data.sources import Source
from kbc.errors import KbcError
from kbc.evidence.ensemble import Ensemble
from kbc.ranking.network import Network
from kbc.ranking.ranker import Ranker, Stage
from kbc.ranking.scaling import Scaler
from kbc.runtime import storage
from kbc.settings import Settings

KEPT = 6  # model files for one graph
# The only classes that a file can ask for: unlike a pickle, it runs no code.
_RECORDS = {
    record.__name__: record
    for record in (Facts, Property, Source, Ranker, Stage, Scaler, Network, CalibrationSet, Calibration, Curve, Absence)
}


@dataclass(frozen=True)
class ModelFiles:
    """Those of one graph. A file is an .npz archive followed by its SHA-256 sum."""

    folder: Path

    def load(self, settings: Settings, shard: int) -> Model | None:
        try:
            data = memoryview(self._path(settings, shard).read_bytes())
        except OSError:
            return None
        if hashlib.sha256(data[:-32]).digest() != data[-32:]:
            return None
        with np.load(io.BytesIO(data[:-32]), allow_pickle=False) as archive:

            def restored(item: dict[str, Any]) -> object:
                if "$array" in item:
                    return archive[item["$array"]]
                return _RECORDS[item.pop("$record")](**item) if "$record" in item else item

            facts, states, weighing, drift = json.loads(archive["json"].tobytes(), object_hook=restored)
        return Model.of(Ensemble(Index(facts), settings, states), Weighing(*weighing), drift)

    def save(self, model: Model, settings: Settings, shard: int) -> None:
        arrays: dict[str, Any] = {}

        def set_aside(item: Any) -> dict[str, object]:
            if is_dataclass(item):
                return {"$record": type(item).__name__} | {part.name: getattr(item, part.name) for part in fields(item)}
            arrays[name := f"array{len(arrays)}"] = item
            return {"$array": name}

        text = json.dumps([model.facts, model.ensemble.states, model.weighing, model.drift], default=set_aside)
        archive, path = io.BytesIO(), self._path(settings, shard)
        np.savez(archive, json=np.frombuffer(text.encode(), np.uint8), **arrays)
        try:
            with storage.replacing(path) as file:
                file.writelines([archive.getbuffer(), hashlib.sha256(archive.getbuffer()).digest()])
        except OSError as error:
            raise KbcError(
                f"Cannot save the model in {path.parent}: {error.strerror}. The graph is unchanged. "
                "Free some space, or set KBC_HOME to another folder."
            ) from error
        for surplus in sorted(self.folder.glob("*.npz"), key=lambda file: -file.stat().st_mtime)[KEPT:]:
            surplus.unlink(missing_ok=True)
            shutil.rmtree(surplus.with_suffix(""), ignore_errors=True)

    def _path(self, settings: Settings, shard: int) -> Path:
        name = fingerprints.of_settings(settings)
        return self.folder / name / f"{shard}.npz" if shard else self.folder / f"{name}.npz"
