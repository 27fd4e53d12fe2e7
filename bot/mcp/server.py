"""The tools as the SDK declares them. Their docstrings are what an agent reads."""

import sqlite3
from collections.abc import Callable
from importlib.metadata import version
from inspect import cleandoc
from typing import Annotated

from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field

from bot.failures import log_failure
from bot.mcp.results import NOTE, Answered, Cited
from bot.mcp.tools import MOST_FOUND, Tools
from memory.errors import SaysoError
from memory.language.text import one_line
from memory.storage.database import explain

INSTRUCTIONS = (
    "Sayso remembers who said what in this team's Slack or Discord. You can read {scope}. "
    "Give the links when you pass on what someone said, and keep hearsay marked as hearsay. "
    "Finding nothing does not mean that someone has no view. {note}"
)
READ_ONLY = ToolAnnotations(
    read_only_hint=True, destructive_hint=False, idempotent_hint=True, open_world_hint=False
)
Topic = Annotated[str | None, Field(description="A few words, to list only what bears on them.")]
When = Annotated[str | None, Field(description="A date such as 2026-03-19, or yesterday, last week, 3 days.")]


def make_server(tools: Tools) -> MCPServer:
    def ask(
        question: Annotated[str, Field(description="One question, in plain words. Call people by name.")],
        earlier: Annotated[
            list[str] | None, Field(description="For a follow-up, the questions before it, oldest first.")
        ] = None,
    ) -> Annotated[CallToolResult, Answered]:
        """Answer a question from the team's chat, citing the messages. Start here.

        It tells people apart, marks hearsay, and shows changes of mind. For example: "What does each person
        think about moving to Postgres?" or "When is the cutover?" It abstains if it finds no answer.
        It also summarises a matter, catches you up, and says who disagrees, why something was decided, how a
        vote went, and who knows about a subject.
        """
        return _result(lambda: tools.ask(question, earlier or ()))

    def search(
        query: Annotated[str, Field(description="Words or a phrase. There are no operators.")],
        limit: Annotated[int, Field(description=f"The most messages to return, 1 to {MOST_FOUND}.")] = 10,
        person: Annotated[str | None, Field(description="Only this person's messages.")] = None,
        channel: Annotated[str | None, Field(description="Only this channel's, by its name.")] = None,
        since: When = None,
        before: When = None,
    ) -> Annotated[CallToolResult, Cited]:
        """Find chat messages by their words and meaning, best first, with speaker, channel, time and link.

        Use it for exact wording, or for a name such as an error code. A message may since have been
        superseded: `ask` and `decisions` say what holds now.
        """
        return _result(lambda: tools.search(query, limit, person, channel, since, before))

    def about(
        person: Annotated[str, Field(description="A name or an alias, or a #number that an error offered.")],
        topic: Topic = None,
    ) -> Annotated[CallToolResult, Answered]:
        """List one person's current views, preferences and commitments, newest first, citing the messages.

        What they said themselves is kept apart from what others said about them, which is hearsay.
        """
        return _result(lambda: tools.about(person, topic))

    def decisions(topic: Topic = None) -> Annotated[CallToolResult, Answered]:
        """List the team's decisions as they stand now, newest first, citing the messages.

        Each says who announced it and when. Use it before changing something that may have been agreed.
        """
        return _result(lambda: tools.decisions(topic))

    def open_matters(topic: Topic = None) -> Annotated[CallToolResult, Answered]:
        """List what the team has raised and not yet settled, with who stands where, citing the messages.

        Use it before taking something as agreed.
        """
        return _result(lambda: tools.open_matters(topic))

    def tasks(
        person: Annotated[str | None, Field(description="Only this person's, by name or #number.")] = None,
    ) -> Annotated[CallToolResult, Answered]:
        """List open tasks, each with its owner, the words that made it and any due date, citing the messages.

        A task stays open until the chat says that it is done. For one topic's, or what is overdue, use `ask`.
        """
        return _result(lambda: tools.tasks(person))

    person = tools.viewer.person
    scope = f"the channels that {person.name} can, and “I” means them" if person else "its public channels"
    server = MCPServer(
        "sayso",
        title="Sayso",
        instructions=INSTRUCTIONS.format(scope=scope, note=NOTE),
        version=version("sayso"),
        log_level=None,  # The SDK's log can quote a request.
    )
    for tool, title in (
        (ask, "Ask the team's memory"),
        (search, "Search the team's chat"),
        (about, "Look up a person"),
        (decisions, "List the team's decisions"),
        (open_matters, "List the team's open matters"),
        (tasks, "List open tasks"),
    ):
        server.add_tool(tool, title=title, description=cleandoc(tool.__doc__ or ""), annotations=READ_ONLY)
    return server


def _result(read: Callable[[], Cited]) -> CallToolResult:
    try:
        result = read()
    except SaysoError as error:
        return _refusal(str(error))
    except sqlite3.DatabaseError as error:
        return _refusal(str(explain(error)))
    except Exception as error:
        log_failure(error)
        return _refusal("Something went wrong on my side. The server's log has the details.")
    return CallToolResult(
        content=[TextContent(text=result.to_text())], structured_content=result.model_dump()
    )


def _refusal(reason: str) -> CallToolResult:
    return CallToolResult(content=[TextContent(text=one_line(reason))], is_error=True)
