"""Live events, as they reach the store."""

from tests.bot.discord.conftest import id_of


async def test_edits_replace_and_an_unfurl_changes_nothing(team):
    async with team.running():
        said = team.discord.say(team.kofi, team.general, "Firing on Monday")
        team.discord.edit(said, "Firing on Friday")
        await team.settle()
        seq = team.stored("seq")
        team.discord.unfurl(said)
        await team.settle()
        assert (team.stored(), team.stored("seq")) == (["Firing on Friday"], seq)
        assert team.stored("revision") == [said.edited_at.timestamp()]


async def test_deletes_hold_even_if_the_message_is_delivered_again(team):
    async with team.running():
        _, *bulk, single = (team.discord.say(team.kofi, team.general, f"note {n}") for n in range(4))
        team.discord.delete(single)
        team.discord.bulk_delete(bulk)
        team.discord.repeat("MESSAGE_CREATE")
        await team.settle()
        assert team.stored() == ["note 0"]


async def test_threads_and_forum_posts_belong_to_their_parent(team):
    forum = team.add_channel("ideas", forum=True)
    async with team.running():
        starter = team.discord.say(team.kofi, team.general, "New clay?")
        thread = team.discord.add_thread(team.general, "clay", start=starter)
        first = team.discord.say(team.ines, thread, "Stoneware")
        team.discord.say(team.kofi, thread, "Agreed", reply_to=first)
        post = team.discord.add_post(team.ines, forum, "Shelves", "We need shelves")
        team.discord.say(team.kofi, post.channel, "Two more")
        await team.settle()
        assert team.stored("channel") == [id_of(team.general)] * 3 + [id_of(forum)] * 2
        assert team.stored("thread") == [None, *[id_of(starter)] * 2, *[id_of(post)] * 2]
        assert team.stored("reply_to") == [None, id_of(starter), id_of(first), None, id_of(post)]
        assert team.stored("url")[1] == first.link
        assert [sent.channel for sent in team.discord.sent].count(post.channel) == 1  # The forum's notice.


async def test_deleting_a_thread_or_channel_erases_what_lay_in_it(team):
    async with team.running():
        starter = team.discord.say(team.kofi, team.general, "New clay?")
        team.discord.say(team.ines, team.general, "In the channel", reply_to=starter)
        public = team.discord.add_thread(team.general, "clay", start=starter)
        private, other = (
            team.discord.add_thread(team.general, name, private=True, members=[team.ines, team.discord.bot])
            for name in ("one", "two")
        )
        for thread in (public, private, other):
            team.discord.say(team.ines, thread, f"In {thread.name}")
        await team.settle()
        team.discord.delete_channel(public)
        team.discord.delete_channel(private)
        await team.settle()
        assert team.stored() == ["New clay?", "In the channel", "In two"]
        team.discord.delete_channel(team.general)
        await team.settle()
        assert team.stored() == [] and not team.readable_by(team.ines)


async def test_reactions_come_and_go(team):
    async with team.running():
        said = team.discord.say(team.kofi, team.general, "Firing on Friday")
        for emoji in ("👍", "kiln:77", "🔥"):
            team.discord.react(team.ines, said, emoji)
        team.discord.unreact(team.ines, said, "🔥")
        await team.settle()
        assert set(team.memory.db.column("SELECT emoji FROM reactions")) == {"👍", ":kiln:"}
        team.discord.clear_reactions(said)
        await team.settle()
        assert not team.memory.db.rows("SELECT * FROM reactions")


async def test_joins_renames_and_leaves_reach_the_roster(team):
    roster = team.memory.roster
    async with team.running():
        mara = team.discord.add_member(team.guild, "mara_k", global_name="Mara")
        team.discord.edit_member(team.guild, team.ines, nick="Nessa")
        team.discord.rename_user(team.kofi, global_name="Kofi A")
        await team.settle()
        names = [roster.person_of(id_of(user)).name for user in (mara, team.ines, team.kofi)]
        assert names == ["Mara", "Nessa", "Kofi A"] and team.readable_by(mara)
        team.discord.remove_member(team.guild, mara)
        await team.settle()
        assert roster.person_of(id_of(mara)).left and id_of(mara) not in team.channel(team.general).readers


async def test_only_configured_bots_are_heard_and_a_webhooks_speakers_stay_apart(team):
    ignored, heard = (team.discord.add_member(team.guild, name, bot=True) for name in ("Ads", "Builds"))
    team.settings.discord.bots += [str(heard.id), "555", str(team.discord.bot.id)]
    async with team.running():
        team.discord.say(ignored, team.general, "Buy now")
        team.discord.say_by_webhook(team.general, "Ines", "Unlisted webhook")
        team.discord.say(heard, team.general, embeds=[{"type": "rich", "title": "Build passed"}])
        for name in ("Ines", "Pia", "Ines"):
            team.discord.say_by_webhook(team.general, name, f"From {name}", webhook_id=555)
        await team.settle()
        assert team.stored() == ["Build passed", "From Ines", "From Pia", "From Ines"]
        _, first, second, third = team.stored("account")
        assert first == third and len({first, second, id_of(team.ines)}) == 3


async def test_markup_is_stored_as_readable_text(team):
    hidden = team.discord.add_channel(team.guild, "layoffs", only=[team.kofi])
    potters = team.discord.add_role(team.guild, "Potters")
    cases = {
        f"{team.ines.mention} and <@!{team.kofi.id}> and <@12>": "@Ines and @Kofi and @someone",
        f"{potters.mention} see {team.general.mention}": "@Potters see #general",
        f"not {hidden.mention} or <#12> or <@&12>": "not #channel or #channel or @role",
        "<:kiln:12> <a:fire:13> </sayso about:14>": ":kiln: :fire: /sayso about",
        "at <t:86400:R>, <https://example.org/a>": "at 1970-01-02 00:00 UTC, https://example.org/a",
        "> quoted\n1 < 2 <t:99999999999999999>": "> quoted\n1 < 2 <t:99999999999999999>",
    }
    async with team.running():
        for content in cases:
            team.discord.say(team.kofi, team.general, content)
        await team.settle()
        assert team.stored() == list(cases.values())


async def test_removal_from_a_server_seals_it_and_says_how_to_erase(team, caplog):
    async with team.running():
        team.discord.say(team.kofi, team.general, "Firing on Friday")
        await team.settle()
        team.discord.remove_bot(team.guild)
        await team.settle()
        assert not team.readable_by(team.ines) and team.stored() == ["Firing on Friday"]
        assert f"sayso purge {id_of(team.guild)}" in caplog.text and "Friday" not in caplog.text
        team.discord.add_bot(team.guild)
        await team.discord.until(lambda: team.readable_by(team.ines))
