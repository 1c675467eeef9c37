"""The last result of `propose`, kept so that the run after a dry run or an interrupted write scores nothing again."""

import json
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from kbc.cache import fingerprints
from kbc.records import Alternative, Answer, Proposal, Proposed, RelationOutcome
from kbc.runtime import storage


def recalled(folder: Path, request: str, propose: Callable[[], Proposed]) -> Proposed:
    """`request` stands for all that the result depends on, but for the models in `folder`."""
    path = folder / "proposals.json"

    def key() -> str:
        return fingerprints.of_values(request, fingerprints.of_models(folder))

    with suppress(OSError, ValueError), path.open("rb") as file:
        stored_key, checksum = file.readline().decode().split()
        if stored_key == key() and fingerprints.of_values(text := file.read().decode()) == checksum:
            return _restored(text)
    result = propose()
    text = json.dumps(result, default=vars, ensure_ascii=False)
    with suppress(OSError), storage.replacing(path) as copy:
        copy.write(f"{key()} {fingerprints.of_values(text)}\n{text}".encode())
    return result


def _restored(text: str) -> Proposed:
    stored = json.loads(text)
    rows: dict[str, Callable[..., object]] = {
        "proposals": _proposal,
        "relations": RelationOutcome,
        "guesses": _proposal,
        "alternatives": Alternative,
    }
    return Proposed(**stored | {name: [record(**row) for row in stored[name]] for name, record in rows.items()})


def _proposal(runners_up: list[dict[str, Any]], **fields: Any) -> Proposal:
    return Proposal(runners_up=tuple(Answer(**answer) for answer in runners_up), **fields)
