"""What `sayso doctor` checks on this machine. It downloads no language model."""

import os
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import cast

from bot.config import Endpoint, ModelSettings, Settings
from bot.findings import Finding
from bot.models import connect, start_local
from memory.errors import SaysoError
from memory.storage.database import Database, explain
from memory.storage.folder import DATABASE, LEDGER
from writer.annotator.annotator import ENCODER as ANNOTATOR_ENCODER
from writer.annotator.annotator import TrainedAnnotator
from writer.annotator.remarks import RemarkEncoder
from writer.encoders.advice_judge import AdviceJudge
from writer.encoders.embedder import OnnxEmbedder
from writer.encoders.multilingual import ENCODER as MULTILINGUAL_ENCODER
from writer.encoders.multilingual import MultilingualEncoder
from writer.encoders.picker import ENCODER as PICKER_ENCODER
from writer.encoders.picker import shared_picker
from writer.encoders.reader import ENCODER, CrossEncoder
from writer.encoders.saliency import WEIGHTS, SaliencyFilter
from writer.models.files import on_disk
from writer.notes.meaning import shared_entailment
from writer.runtime.process import LocalLoad
from writer.runtime.trial import try_out

GIGABYTE = 10**9
LEAST_FREE_BYTES = GIGABYTE // 2


def local_findings(settings: Settings) -> Iterator[Finding]:
    yield _attempt("Data folder", partial(_data_folder, settings.data))
    yield _attempt("Disk space", partial(_disk_space, settings.data))
    yield _attempt("Embedder", partial(_embedder, settings.models.embedder))
    yield _attempt("Annotator", _annotator)
    yield _attempt("Screen", _screen)
    yield _attempt("Reader", _reader)
    yield _attempt("Picker", _picker)
    yield _attempt("Entailment", _entailment)
    if settings.answers.advice:
        yield _attempt("Advice", _advice)
    if chosen := settings.writer.filter:
        yield _attempt("Filter", partial(_filter, chosen if isinstance(chosen, Path) else WEIGHTS))
    writing, answering = settings.writer.endpoint, settings.answers.endpoint
    for name, endpoint in (("Writer endpoint", writing), ("Answers endpoint", answering)):
        if endpoint:
            yield _attempt(name, partial(_endpoint, endpoint))
    if settings.needs_a_local_model:
        yield from _local_model(settings.models)
    if settings.queue.redis_url:
        from bot.queue.connection import redis_finding  # Most teams never need the client.

        yield redis_finding(settings)


def gpu_finding(wanted: int, offloaded: int, *, supported: bool, has_driver: bool) -> Finding:
    found = partial(Finding, "GPU offload")
    if offloaded:
        return found(True, f"{offloaded} layers are on the GPU.")
    if wanted == 0:
        return found(True, "off, as models.gpu_layers asks.")
    or_cpu = "or set models.gpu_layers = 0 to stay on the CPU"
    if supported:
        return found(False, f"no layer fits. Free the GPU's memory, choose a smaller model, {or_cpu}.")
    if wanted > 0 or has_driver:
        return found(
            False, f"llama-cpp-python finds no GPU. Build it for yours as docs/models.md shows, {or_cpu}."
        )
    return found(True, "no GPU was found, so the model runs on the CPU. For a GPU, see docs/models.md.")


def _attempt(name: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(name, True, check())
    except SaysoError as error:
        return Finding(name, False, str(error))
    except sqlite3.DatabaseError as error:
        return Finding(name, False, str(explain(error)))
    except OSError as error:
        return Finding(name, False, f"{error.filename}: {error.strerror}. Check its path and permissions.")


def _nearest_existing(path: Path) -> Path:
    return next(one for one in (path, *path.absolute().parents) if one.exists())


def _data_folder(folder: Path) -> str:
    existing = _nearest_existing(folder)
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise SaysoError(f"{existing} is not a folder that you can write to. Choose another with --data.")
    if not any((folder / name).exists() for name in (DATABASE, LEDGER)):
        return f"{folder} holds no memory yet, and can be written to."
    with closing(Database(folder)) as db:
        if db.value("PRAGMA quick_check(1)") != "ok":
            raise SaysoError(f"{db.path} is damaged. Restore a backup, or use another data folder.")
    return f"{folder} holds a sound database."


def _disk_space(folder: Path) -> str:
    free = shutil.disk_usage(_nearest_existing(folder)).free
    amount = f"{free / GIGABYTE:.1f} GB is free for {folder}."
    if free < LEAST_FREE_BYTES:
        raise SaysoError(f"only {amount} Make room, or move the folder and name it with --data.")
    return amount


def _embedder(name: str) -> str:
    OnnxEmbedder(name).embed(["ready?"])
    return f"{name} works."


def _annotator() -> str:
    TrainedAnnotator().encode(["ready?"])
    return f"{ANNOTATOR_ENCODER} works."


def _screen() -> str:
    RemarkEncoder().scores(["ready?"])
    MultilingualEncoder().embed(["ready?"])
    return f"{MULTILINGUAL_ENCODER} works."


def _reader() -> str:
    CrossEncoder().read("ready?", ["yes"])
    return f"{ENCODER} works."


def _picker() -> str:
    shared_picker().read("ready?", ["yes"])
    return f"{PICKER_ENCODER} works."


def _entailment() -> str:
    shared_entailment().judge([("ready?", "yes")])
    return "its encoder works."


def _advice() -> str:
    AdviceJudge().request("ready?")
    return "its encoder works."


def _filter(path: Path) -> str:
    return f"it reads these languages: {', '.join(SaliencyFilter(path).languages)}."


def _endpoint(endpoint: Endpoint) -> str:
    with closing(connect(endpoint)) as model:
        try_out(model)
        return f"{model.name} answers."


def _local_model(models: ModelSettings) -> Iterator[Finding]:
    files = {name: on_disk(name, models.folder) for name in models.order}
    name, file = next(((name, file) for name, file in files.items() if file), ("", None))
    if file is None:
        mend = "Run `sayso models pull`, or correct models.order."
        yield Finding("Model", False, f"not on disk: {', '.join(models.order)}. {mend}")
        return
    try:
        with closing(start_local(file, models)) as model:
            try_out(model)
    except SaysoError as error:
        yield Finding("Model", False, str(error))
        return
    detail = f"{file.name} answers."
    if earlier := models.order[: models.order.index(name)]:
        detail += f" Sayso first tries to fetch what is listed before it: {', '.join(earlier)}."
    yield Finding("Model", True, detail)
    has_driver = shutil.which("nvidia-smi") is not None
    load = cast(LocalLoad, model.load)
    yield gpu_finding(models.gpu_layers, load.gpu_layers, supported=load.has_gpu, has_driver=has_driver)
