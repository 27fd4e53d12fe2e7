"""Whom a request for advice concerns: those named, the asker, or the team."""

import re

from memory.advice.cues import any_of
from memory.audience import Audience
from memory.query.anchor import Anchor, Asking
from memory.query.kinds import Trait
from memory.store import Memory
from memory.types import Person

MOST_OF_THE_TEAM = 0.7
_LISTED = any_of(r"(?:and|&|\+|with|plus|or) (?:i|me|myself)|(?:i|me|myself)(?:,| and| &| \+| or)")


def concerned(memory: Memory, audience: Audience, anchor: Anchor, asking: Asking) -> list[Person]:
    absent = {one.id for one in anchor.left_out}
    people = [one for one in anchor.named if one.id not in absent]
    if asking.person and (Trait.JOINS in anchor.traits or (people and _LISTED.search(anchor.question))):
        people.append(asking.person)
    if Trait.TEAM in anchor.traits or not people:
        people += [one for one in _team(memory, audience, anchor) if not one.left]
    return [one for one in {one.id: one for one in people}.values() if one.id not in absent]


def _team(memory: Memory, audience: Audience, anchor: Anchor) -> list[Person]:
    """Those in the channel that the question names or is asked in, or else all whom the audience knows."""
    roster = memory.roster
    everyone = roster.speakers(audience.channels)
    meant = anchor.channels or {
        channel.id
        for channel in memory.channels.all().values()
        if channel.id in audience.channels
        and re.search(
            rf"#{re.escape(channel.name)}(?![\w-])|\b{re.escape(channel.name)} (?:team|crew|folks|group)\b",
            anchor.question,
            re.IGNORECASE,
        )
    }
    if not meant and audience.here and Trait.COMPANY not in anchor.traits:
        meant = {audience.here}
    members = {person for channel in meant for person in roster.members(channel)}
    if meant and not members:  # An import or a Discord role does not list them.
        spoke = roster.speakers(meant)
        members = spoke if len(spoke) < MOST_OF_THE_TEAM * len(everyone) else everyone
    return sorted(roster.get(members or everyone), key=lambda person: person.name)
