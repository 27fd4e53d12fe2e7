"""The kinds of question. A trained classifier tells which was asked."""

from enum import StrEnum


class Asks(StrEnum):
    FACT = "fact"  # Anything that no other kind covers.
    SURVEY = "survey"  # What does each person think?
    VIEW = "view"  # What does Ana think?
    ADVICE = "advice"  # Where should we go for lunch?
    TASKS = "tasks"  # What did Ana promise?
    OVERDUE = "overdue"  # What is late?
    SUMMARY = "summary"  # Summarise the incident.
    CHANGES = "changes"  # Catch me up.
    OPEN = "open"  # What haven't we settled?
    DISSENT = "dissent"  # Who disagrees, and why?
    AGREEMENT = "agreement"  # Who else agrees with Ana?
    REASONS = "reasons"  # Why did we choose Postgres?
    SILENT = "silent"  # Who hasn't weighed in?
    VOTE = "vote"  # How did the vote go?
    EXPERT = "expert"  # Who knows about Kubernetes?
    SEARCH = "search"  # Find messages about the lease.
    REMEMBER = "remember"  # Remember that I am away on Fridays.
    GREETING = "greeting"  # Hi. What can you do?
    THANKS = "thanks"


class Trait(StrEnum):
    """What else the classifier tells of a question."""

    HISTORY = "history"  # It asks how things were, or how they changed.
    GROUP = "group"  # It asks what the team decided or does.
    MINE = "mine"  # It is about its asker.
    FOLLOWS = "follows"  # It leans on what went before: "when was that?"
    REPEATS = "repeats"  # It is the question before, of someone or something else: "and Elena?"
    # Whom a request for advice concerns, besides those that it names.
    JOINS = "joins"  # The asker.
    TEAM = "team"
    COMPANY = "company"  # The team, beyond the channel.


OF_VIEWS = (Asks.SURVEY, Asks.DISSENT, Asks.AGREEMENT, Asks.REASONS, Asks.SILENT, Asks.VOTE)
OF_TASKS = (Asks.TASKS, Asks.OVERDUE)
ASK_NOTHING = (Asks.REMEMBER, Asks.GREETING, Asks.THANKS)
NEED_NO_TOPIC = (*OF_TASKS, *ASK_NOTHING, Asks.CHANGES, Asks.OPEN)
