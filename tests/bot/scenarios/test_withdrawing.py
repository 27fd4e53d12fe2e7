"""A posted reply does not outlast the right to show it."""

from dataclasses import replace

from bot.chat.platform import Place
from bot.chat.posting import Reply, redact_stale_replies
from bot.chat.questions import to_view
from bot.chat.view import View
from memory.chat.screening import Screening
from memory.query.anchor import Anchor
from memory.query.answer import Answer, Line, Row, Span, Statement
from tests.bot.scenarios.running import until
from tests.keyword_screen import KeywordScreen


async def post_quoting(bot, team, channel, text, about=()):
    """Post in #general an answer that quotes one message, whatever the ranker would make of it."""
    memory, here = bot.memory, team.id_of(team.general)
    await team.say(team.mara, channel, text)
    [seq] = memory.db.column("SELECT seq FROM messages WHERE text = ?", text)
    [message] = memory.messages.numbered(memory.operator_audience(), [seq])
    people = tuple(memory.roster.person_of(team.id_of(user)) for user in about)
    row = Row("Mara", own=[Statement(text, message, (message.id,), quoted=True)])
    view = to_view(Answer(Anchor("", "", people), [row], evidence=[message]), memory.policy.timezone)
    platform = bot.assistant.platforms[team.name]
    await Reply(memory, platform, Place(here), lambda: memory.channel_audience(here)).show(view)
    return team.posts_in(team.general)[-1]


async def test_a_reply_is_withdrawn_when_its_source_turns_private(bot, team):
    everyone = [team.ines, team.kofi, team.mara]
    office, yard = (team.channel(name, everyone) for name in ("office", "yard"))
    await bot.start()
    hidden = await post_quoting(bot, team, office, "The gift is a banding wheel")
    kept = await post_quoting(bot, team, yard, "The gate is green")
    await team.hide(office, [team.mara])
    await until(lambda: "withdrawn" in team.text_of(hidden))
    await bot.digest()
    assert "banding" not in team.text_of(hidden) and "green" in team.text_of(kept)


async def test_a_reply_that_cannot_be_edited_is_deleted(bot, team):
    await bot.start()
    posted = await post_quoting(bot, team, team.general, "The gift is a banding wheel")
    team.refuse_edits()
    await team.confirm(team.mara, "optout")
    await until(lambda: posted.deleted)


async def test_a_reply_goes_when_someone_whom_it_quotes_others_about_opts_out(bot, team):
    await bot.start()
    asked_about = await post_quoting(bot, team, team.general, "He is reviewing the slides", [team.kofi])
    named = await post_quoting(bot, team, team.general, "Kofi thinks that the gate is ugly")
    kept = await post_quoting(bot, team, team.general, "Ines holds the key", [team.ines])
    await team.confirm(team.kofi, "optout")
    await bot.digest()
    assert ["withdrawn" in team.text_of(one) for one in (asked_about, named, kept)] == [True, True, False]


async def test_a_reply_goes_when_its_source_comes_to_be_held_back(bot, team):
    await bot.start()
    held = await post_quoting(bot, team, team.general, "I hear the kiln is cracked and cannot be fired")
    kept = await post_quoting(bot, team, team.general, "Ines holds the key")
    await bot.digest()
    memory = bot.memory
    [source] = memory.messages.numbered(
        memory.operator_audience(), memory.db.column("SELECT seq FROM messages WHERE text LIKE '%kiln%'")
    )
    assert "cracked" in team.text_of(held)
    Screening(memory.db, memory.roster, KeywordScreen("kiln")).store([replace(source, text="she has a kiln")])
    await redact_stale_replies(memory, bot.assistant.platforms)
    await bot.digest()
    assert ["withdrawn" in team.text_of(one) for one in (held, kept)] == [True, False]


async def test_a_reply_that_cites_only_part_of_a_held_back_message_stays(bot, team):
    await bot.start()
    await team.say(team.mara, team.general, "I can't do Tuesdays. Kofi has been told it's bowel cancer.")
    await bot.digest()
    memory, here = bot.memory, team.id_of(team.general)
    seqs = memory.db.column("SELECT seq FROM messages WHERE text LIKE '%Tuesdays%'")
    [source] = memory.messages.numbered(memory.operator_audience().whole, seqs)
    assert not memory.messages.numbered(memory.operator_audience(), seqs)
    view = View.citing([Line((Span("Mara can't do Tuesdays", (source.id,)),))], [source])
    platform = bot.assistant.platforms[team.name]
    await Reply(memory, platform, Place(here), lambda: memory.channel_audience(here)).show(view)
    memory.screening.store([source])
    await redact_stale_replies(memory, bot.assistant.platforms)
    await bot.digest()
    assert "Tuesdays" in team.text_of(team.posts_in(team.general)[-1])
