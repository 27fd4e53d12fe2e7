"""Answers and records as plain text and as JSON. The JSON keys are a public interface."""

from dataclasses import replace
from datetime import tzinfo
from typing import Any

from bot.chat.questions import to_view
from bot.chat.view import Markup, View
from memory.language.dates import iso
from memory.query.answer import Answer, Row
from memory.query.compose import Composer
from memory.tasks.task import Status, Task
from memory.types import Message, Record


def plain_lines(view: View) -> list[str]:
    return view.render(
        Markup(
            str,
            lambda label: f"{label.removesuffix(':')}:",
            lambda number, url: f"[{number}]",
            after_label="  ",
        )
    )


def answer_json(answer: Answer, zone: tzinfo) -> dict[str, Any]:
    view, composer = to_view(answer, zone), Composer(zone, answer.anchor.language)

    def person(row: Row) -> dict[str, Any]:
        line = replace(composer.line(row, asked_for_view=not row.is_empty), label="")
        return {
            "name": row.name,
            "text": " ".join(span.text for span in line.spans) or "Nothing found.",
            "from_ids": list(dict.fromkeys(one.message.id for one in (*row.own, *row.replaced))),
            "stance": row.stance,
        }

    return {
        "answer": "\n".join(plain_lines(view)),
        "lead": composer.lead(answer),
        "abstained": answer.abstained,
        "advice": answer.is_advice,
        "from_ids": [] if answer.abstained else view.cited,
        "nearest": view.cited if answer.abstained else [],
        "evidence": [message.id for message in answer.evidence],
        "people": [person(row) for row in answer.rows if row.person],
        "tally": answer.tally,
        "reactions": [
            {
                "id": one.message.id,
                "people": {choice: [each.name for each in who] for choice, who in one.people.items()},
            }
            for one in answer.reactions
        ],
        "messages": {one.id: message_json(one) for one in answer.evidence},
    }


def message_json(message: Message) -> dict[str, Any]:
    return {
        "speaker": message.speaker,
        "channel": message.channel_name,
        "ts": iso(message.ts),
        "text": message.whole or message.text,
        "url": message.url,
    }


def record_json(record: Record) -> dict[str, Any]:
    return {
        "id": record.id,
        "owner": record.owner_name,
        "source": record.source_name,
        "scope": record.scope,
        "layer": record.layer,
        "kind": record.kind,
        "content": record.content,
        "from_ids": list(record.from_ids),
        "chain": record.chain,
        "supersedes": record.supersedes,
        "ts": iso(record.ts),
        "channel": record.channel_name,
        "model": record.model,
    }


def task_json(task: Task) -> dict[str, Any]:
    """As in every list, a task in doubt is not taken as closed, and no date is claimed for it."""
    return {
        "owner": task.owner.name,
        "text": task.text,
        "due": task.due.isoformat() if task.due and not task.doubt else None,
        "status": Status.OPEN if task.doubt else task.status,
        "doubt": task.doubt,
        "from_ids": [message.id for message in task.sources],
        "channel": task.opener.channel_name,
    }
