"""Each group's own store, filled once and taken up wherever an earlier run stopped."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path

from filelock import FileLock

from bot.config import Settings
from bot.engine import Engine
from bot.models import Models
from bot.service.consolidating import consolidate
from memory.chat.labelled import Group, IdealRecord
from memory.chat.plain import store_plain
from memory.consolidation.loop import count_due
from memory.discussions.annotating import annotate_all
from memory.discussions.labels import Annotation
from memory.errors import SaysoError
from memory.records.scoring import as_ideal
from memory.storage.folder import DATABASE, make_private
from memory.store import Memory
from memory.tasks.tracking import track_all
from memory.writing.loop import write_all

Progress = Callable[[str], AbstractContextManager[Callable[[int, int], None]]]


@contextmanager
def open_store(folder: Path, group: Group, settings: Settings, models: Models) -> Iterator[Engine]:
    """Only the models' settings carry over: no privacy rule or time zone may change a figure."""
    answers = settings.answers.model_copy(update={"worded": True})
    own = Settings(data=folder, models=settings.models, writer=settings.writer, answers=answers)
    engine = Engine(own, models)
    with closing(engine.memory):
        store_plain(engine.memory, group.messages)
        engine.memory.indexing.catch_up()
        yield engine


def annotate_messages(engine: Engine, name: str, progress: Progress) -> None:
    memory, audience = engine.memory, engine.memory.operator_audience()
    with FileLock(engine.settings.data.with_suffix(".lock")):
        if waiting := memory.annotations.count_waiting(audience):
            total = memory.messages.count(audience)
            with progress(f"Annotating {name}") as update:
                update(total - waiting, total)
                for _ in annotate_all(memory, engine.annotator):
                    update(total - memory.annotations.count_waiting(audience), total)
        sum(track_all(memory, engine.tracker))


def write_records(engine: Engine, name: str, progress: Progress) -> None:
    memory, audience = engine.memory, engine.memory.operator_audience()
    with FileLock(engine.settings.data.with_suffix(".lock")):
        if not memory.segments.count_waiting(audience):
            return
        memory.segments.retry_failed()
        total = memory.messages.count(audience)
        with progress(f"Writing {name}") as update:
            update(total - memory.segments.count_waiting(audience), total)
            for _ in write_all(memory, engine.models.writer, engine.annotator):
                update(total - memory.segments.count_waiting(audience), total)
    if failed := memory.segments.count_failed(audience):
        raise SaysoError(f"The Writer kept failing on {failed} segments of {name}. Run again to retry them.")


def copy_store(memory: Memory, folder: Path) -> None:
    """A copy that is there already is kept, with whatever has been done to it."""
    with FileLock(folder.with_suffix(".lock")):
        if not (folder / DATABASE).exists():
            make_private(folder)
            draft = folder / "copying"
            draft.unlink(missing_ok=True)
            memory.db.execute("VACUUM INTO ?", str(draft))
            draft.replace(folder / DATABASE)


def consolidate_records(engine: Engine, name: str, progress: Progress) -> None:
    with FileLock(engine.settings.data.with_suffix(".lock")):
        if count_due(engine.memory):
            with progress(f"Consolidating {name}") as update:
                consolidate(engine, update)


def stored_annotations(memory: Memory) -> list[Annotation]:
    audience = memory.operator_audience()
    return memory.annotations.in_discussions(audience.whole, memory.annotations.discussions(audience))


def written_records(memory: Memory) -> list[IdealRecord]:
    records = [record for chain in memory.records.all(memory.operator_audience()) for record in chain]
    return [as_ideal(record) for record in sorted(records, key=lambda record: (record.ts, record.seq))]
