"""Whom a request for advice concerns: those named, the asker, or the team."""

import re
from collections.abc import Set

from memory.advice.cues import any_of
from memory.advice.facets import Facet
from memory.audience import Audience
from memory.chat.mentions import Mention, find_mentions
from memory.query.anchor import Anchor, Asking
from memory.store import Memory
from memory.types import Person

MOST_OF_THE_TEAM = 0.7
_TEAM = any_of(
    r"team|every(?:one|body)|all of us|us all|we all"
    r"|the (?:group|office|company|crew|others|rest|lab|club|band)",
    r"staff|all.hands",
)
_WHOLE_TEAM = any_of(r"(?:whole|entire) (?:team|company|office)|company|all.hands|all staff")
_OCCASION = any_of(r"leaving|farewell|send.?off|welcome|birthday|party|celebrat\w+|retirement")
_WE = any_of(r"we|us|our|we're")
_WHO = any_of(r"who|who's|someone|somebody")
_LISTED = any_of(r"(?:and|&|\+|with|plus|or) (?:i|me|myself)|(?:i|me|myself)(?:,| and| &| \+| or)")
# Whoever only books or cooks for others takes no part.
_JOINS = any_of(r"my|(?:i|i'm|i'd|me)\b.*\b(?:with|meet\w*|see\w*|tak\w+|catch|call|ring|visit\w*|join\w*)")
_ALONE = any_of(r"i (?:eat|go|have|stay|sit|travel|get to|work)|for (?:me|myself)|my (?:lunch|dinner|desk)")
_LEFT_OUT_BEFORE = re.compile(
    r"\b(?:without|except(?: for)?|apart from|other than|excluding"
    r"|minus|but not|not|(?:one|body) but|bar) @?$",
    re.IGNORECASE,
)
_LEFT_OUT_AFTER = re.compile(
    r" (?:(?:is|are|was)(?: not|n['’]t) (?:coming|joining|going|invited)"
    r"|(?:can|won)['’]?t (?:come|make|join|be)"
    r"|(?:is|are) (?:away|out|off|skipping|on (?:leave|holiday)))",
    re.IGNORECASE,
)
_AND = re.compile(r",? (?:and |or |& )?@?")


def concerned(
    memory: Memory, audience: Audience, anchor: Anchor, asking: Asking, facets: Set[Facet]
) -> list[Person]:
    question, asker = anchor.question, [asking.person] if asking.person else []
    absent = _left_out(question, find_mentions(memory.roster, audience, question))
    # Anchor takes "did I" for the asker, and here the asker joins only by the rules below.
    named = [one for one in anchor.named if one.id not in absent and one not in asker]
    # Whoever asks about a gift, a briefing or the sharing out of work is rarely one of those that it is for.
    for_others = not facets.isdisjoint({Facet.GIFTS, Facet.FORMAT, Facet.WORK})
    listed = _LISTED.search(question)
    joins = listed or (not for_others and (_JOINS.search(question) or _WE.search(question)))
    if named and (listed or not _is_for_the_team(question, facets, len(named))):
        people = named + asker * bool(joins)
    elif not named and _ALONE.search(question) and not _TEAM.search(question) and not _WE.search(question):
        people = asker
    else:
        people = named + [one for one in _team(memory, audience, anchor) if not one.left]
    return [one for one in {one.id: one for one in people}.values() if one.id not in absent]


def _is_for_the_team(question: str, facets: Set[Facet], named: int) -> bool:
    if Facet.GIFTS in facets:
        return False
    if Facet.WORK in facets:  # "Who should pair with Ana?", but not "should Ana or Bo do it?"
        return named == 1 and _WHO.search(question) is not None
    return bool(
        _TEAM.search(question) or (named == 1 and _WE.search(question) and _OCCASION.search(question))
    )


def _left_out(question: str, mentions: list[Mention]) -> set[int]:
    runs: list[list[Mention]] = []
    for mention in mentions:
        if runs and _AND.fullmatch(question, runs[-1][-1].end, mention.start):
            runs[-1].append(mention)
        else:
            runs.append([mention])
    return {
        person.id
        for run in runs
        if _LEFT_OUT_BEFORE.search(question, 0, run[0].start) or _LEFT_OUT_AFTER.match(question, run[-1].end)
        for mention in run
        for person in mention.people
    }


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
    if not meant and audience.here and not _WHOLE_TEAM.search(anchor.question):
        meant = {audience.here}
    members = {person for channel in meant for person in roster.members(channel)}
    if meant and not members:  # An import or a Discord role does not list them.
        spoke = roster.speakers(meant)
        members = spoke if len(spoke) < MOST_OF_THE_TEAM * len(everyone) else everyone
    return sorted(roster.get(members or everyone), key=lambda person: person.name)
