"""A frozen, pretrained sentence encoder. Texts stay on this machine, and no code from a model's repository is run."""

import hashlib
import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import lru_cache, partial
from itertools import batched
from pathlib import Path
from typing import Any

import numpy as np
import torch
lazy from huggingface_hub import snapshot_download
lazy from huggingface_hub.utils.tqdm import tqdm
lazy from sentence_transformers import SentenceTransformer
lazy from transformers.utils import logging as transformers_logging

from kbc.data.facts import Array
from kbc.errors import KbcError
from kbc.models.devices import choose_device, in_bfloat16
from kbc.runtime import progress, storage

FOR_LATIN = "sentence-transformers/all-MiniLM-L6-v2"
FOR_OTHER_SCRIPTS = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
OTHER_SCRIPTS = 0.1  # share of the letters from which the multilingual encoder is used
TOKENS = 64  # that are read of each text: a lead says first what the thing is, and the cost grows with the length
CHARACTERS = 8 * TOKENS  # enough for that many
SAVED_EVERY = 512  # texts
_FILES = ["*.json", "*.txt", "*.model", "model.safetensors"]
_encoding = threading.Lock()  # the masks' threads all want the same vectors


def default_encoder(texts: Sequence[str]) -> str:
    described = [text for text in texts if text]
    letters = [letter for text in described[:: 1 + len(described) // 500] for letter in text[:200] if letter.isalpha()]
    return (
        FOR_OTHER_SCRIPTS if sum(letter > "\u024f" for letter in letters) > OTHER_SCRIPTS * len(letters) else FOR_LATIN
    )


def encode(texts: Sequence[str], encoder: str, device: str | None) -> Array:
    """Unit vectors in half precision. Each is cached by its text as soon as it is made."""
    texts = [text[:CHARACTERS] for text in texts]
    keys = [hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=16).digest() for text in texts]
    with _encoding, _cache(encoder) as cache:
        found: dict[bytes, bytes] = {}
        for some in batched(keys, 10_000, strict=False):
            found.update(
                cache.execute(f"SELECT key, vector FROM vectors WHERE key IN ({','.join('?' * len(some))})", some)
            )
        # Texts of like length waste the least on padding.
        missing = sorted(
            {key: text for key, text in zip(keys, texts, strict=True) if key not in found}.items(),
            key=lambda pair: len(pair[1]),
        )
        for start in progress.track("Encoding texts", range(0, len(missing), SAVED_EVERY)):
            own_keys, own_texts = zip(*missing[start : start + SAVED_EVERY], strict=True)
            rows = dict(zip(own_keys, map(np.ndarray.tobytes, _encoded(own_texts, encoder, device)), strict=True))
            with cache:
                cache.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows.items())
            found |= rows
    return np.frombuffer(b"".join(map(found.__getitem__, keys)), np.float16).reshape(len(keys), -1)


@contextmanager
def _cache(encoder: str) -> Iterator[sqlite3.Connection]:
    folder = Path(encoder)
    files = (
        sorted((str(file.resolve()), file.stat().st_mtime_ns) for file in folder.iterdir())
        if folder.is_dir()
        else encoder
    )
    name = hashlib.sha256(repr((files, TOKENS)).encode()).hexdigest()[:16]
    path = storage.writable(storage.downloads() / "text-vectors", "KBC_CACHE", 0o700) / f"{name}.sqlite"
    try:
        with closing(sqlite3.connect(path, timeout=600)) as cache:
            cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            yield cache
    except sqlite3.Error as error:
        raise KbcError(f"Cannot use the cache of text vectors: {error}. Free some space, or delete {path}.") from error


def _encoded(texts: Sequence[str], encoder: str, device: str | None) -> Array:
    where = choose_device(device)
    model = _loaded(encoder, where)
    with in_bfloat16(where):
        vectors = model.encode(
            list(texts), batch_size=32 if where.type == "cpu" else 256, convert_to_tensor=True, show_progress_bar=False
        )
    return torch.nn.functional.normalize(vectors.float()).half().cpu().numpy()


@lru_cache(1)
def _loaded(encoder: str, device: torch.device) -> SentenceTransformer:
    try:
        with progress.stage("Loading the text encoder"):
            transformers_logging.disable_progress_bar()
            folder = encoder if Path(encoder).is_dir() else _downloaded(encoder)
            model = SentenceTransformer(folder, device=str(device), trust_remote_code=False, local_files_only=True)
    except torch.OutOfMemoryError:
        raise
    except Exception as error:  # the hub's client, its HTTP library and transformers each have their own
        hub = "the mirror that HF_ENDPOINT names" if os.environ.get("HF_ENDPOINT") else "huggingface.co"
        source = "that folder" if Path(encoder).is_dir() else hub
        raise KbcError(
            f"Cannot load the text encoder {encoder} from {source} ({type(error).__name__}). Set HF_ENDPOINT to a "
            "mirror that you can reach, or give --encoder the folder of a sentence-transformers model. With "
            "--encoder none, kbc still reads values and mentions from the texts."
        ) from error
    model.max_seq_length = min(TOKENS, model.max_seq_length or TOKENS)
    return model


def _downloaded(encoder: str) -> str:
    """The hub is not asked about a model that is here already."""
    record = storage.downloads() / "text-vectors" / f"{hashlib.sha256(encoder.encode()).hexdigest()[:16]}.downloaded"
    if record.exists() and Path(folder := record.read_text("utf-8"), "config.json").exists():
        return folder
    # One connection is enough, as a model is one large file.
    download = partial(snapshot_download, encoder, allow_patterns=_FILES, max_workers=1)
    files: Any = download(dry_run=True, tqdm_class=_reporting(lambda _: None))
    with progress.stage(
        f"Downloading {encoder}", sum(file.file_size for file in files if file.will_download)
    ) as advance:
        folder = download(tqdm_class=_reporting(advance))
    record.write_text(folder, "utf-8")
    return folder


def _reporting(advance: progress.Advance) -> Any:
    """A progress bar for the hub's client that draws nothing, and passes the bytes on."""
    furthest = 0  # of the bars, as one counts the bytes received and another those written

    class Bar(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            self.counts_bytes, self.bytes = options.get("unit") == "B", 0
            super().__init__(*arguments, **options | {"disable": True})  # type: ignore[no-untyped-call]

        def update(self, n: float | None = 1) -> None:
            nonlocal furthest
            self.bytes += int(n or 0) * self.counts_bytes
            advance(max(0, self.bytes - furthest))
            furthest = max(furthest, self.bytes)

    return Bar
