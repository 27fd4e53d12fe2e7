"""What each tool does. Every call works out its audience afresh, and stores nothing."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from bot.asking import answer_question
from bot.chat.answering import ATTEMPTS, KEPT_CHANGING
from bot.chat.commands import reading, reports, tasks
from bot.chat.commands.call import Call
from bot.chat.follow_ups import DEPTH
from bot.chat.questions import LONGEST_QUESTION, to_view
from bot.chat.view import View
from bot.engine import Engine
from bot.mcp.results import Answered, Cited, Result, bounded, messages_view, to_answered, to_cited
from bot.mcp.viewer import Viewer
from memory.chat.search import Narrowing, quotable, search
from memory.errors import SaysoError
from memory.language.text import storable
from memory.query.anchor import Asking
from memory.query.ask import still_holds
from memory.reports.searching import channels_named, person_named, time_named

MOST_FOUND = 50


class Tools:
    def __init__(self, engine: Engine, viewer: Viewer) -> None:
        self._engine, self._memory, self.viewer = engine, engine.memory, viewer
        engine.memory.index.leave_to_others()  # A client keeps this process for days.

    def ask(self, question: str, earlier: Sequence[str] = ()) -> Answered:
        memory, question = self._memory, _checked(question, "question")
        earlier = [_checked(one, "earlier question") for one in earlier[-DEPTH:]]

        def read(viewer: Viewer) -> View | None:
            audience, zone = viewer.audience(memory), memory.zone_of(*viewer.accounts)
            answer = answer_question(
                self._engine, audience, question, viewer.person, fast=True, zone=zone, earlier=earlier
            )
            if not still_holds(memory, viewer.audience(memory), answer):
                return None
            # An agent would take any cited message for an answer, and it has `search` for the nearest.
            return to_view(replace(answer, nearest=[]), zone)

        return self._current(read, to_answered)

    def search(
        self,
        query: str,
        limit: int,
        person: str | None = None,
        channel: str | None = None,
        since: str | None = None,
        before: str | None = None,
    ) -> Cited:
        memory, query = self._memory, _checked(query, "query")
        if limit < 1:
            raise SaysoError(f"The limit must be from 1 to {MOST_FOUND}.")

        def read(viewer: Viewer) -> View:
            audience = viewer.audience(memory)
            asking = Asking(viewer.person, memory.zone_of(*viewer.accounts))
            start, end = (
                time_named(memory, audience, _checked(one, "time"), asking) if one else None
                for one in (since, before)
            )
            people = (person_named(memory, audience, _checked(person, "person"), asking),) if person else ()
            channels = channels_named(memory, audience, _checked(channel, "channel")) if channel else None
            narrowing = Narrowing(people, channels, start, end)
            return messages_view(search(memory, audience, query, min(limit, MOST_FOUND), narrowing))

        return self._current(read, to_cited)

    def about(self, person: str, topic: str | None) -> Answered:
        return self._command(reading.about, topic, person=_checked(person, "person"))

    def decisions(self, topic: str | None) -> Answered:
        return self._command(reading.decisions, topic)

    def open_matters(self, topic: str | None) -> Answered:
        return self._command(reports.open_matters, topic)

    def tasks(self, person: str | None) -> Answered:
        if person is None:
            return self._command(lambda call: tasks.open_tasks(call, None), None)
        return self._command(
            lambda call: tasks.open_tasks(call, call.person()), None, person=_checked(person, "person")
        )

    def _command(self, run: Callable[[Call], View], topic: str | None, **arguments: str) -> Answered:
        if topic and topic.strip():
            arguments["topic"] = _checked(topic, "topic")

        def read(viewer: Viewer) -> View:
            with self._memory.db.snapshot():
                return run(viewer.call(self._engine, **arguments))

        return self._current(read, to_answered)

    def _current(
        self, read: Callable[[Viewer], View | None], convert: Callable[[View, Collection[str], bool], Result]
    ) -> Result:
        """Read again if a source was edited, erased or made private meanwhile."""
        memory = self._memory
        for _ in range(ATTEMPTS):
            if (view := read(self.viewer.now(memory))) is None:
                continue
            viewer = self.viewer.now(memory)
            audience = viewer.audience(memory)
            stored = memory.messages.get(audience.whole, view.cited)  # Advice cites parts of messages.
            if all(id_ in stored and stored[id_].seq == view.sources[id_].seq for id_ in view.cited):
                shown = memory.screening.shown(audience, list(stored.values()))
                whole = {one.id for one in quotable(memory, shown, viewer.accounts)}
                return bounded(view, whole, convert)
        raise SaysoError(KEPT_CHANGING)


def _checked(text: str, name: str) -> str:
    text = storable(text).replace("\0", " ").strip()
    if not 0 < len(text) <= LONGEST_QUESTION:
        raise SaysoError(f"The {name} must be a text of 1 to {LONGEST_QUESTION:,} characters.")
    return text
