"""Driving guilds, members, roles, channels and threads. Permissions are named as in discord.py."""

from contextlib import contextmanager

from . import payloads
from .permissions import EVERYDAY, bits
from .state import FORUM, PRIVATE_THREAD, PUBLIC_THREAD, TEXT, VOICE, Channel, Guild, Member, Role, User, now
from .world import World

KEEP = object()


class Servers(World):
    """Changes to the shape of a server."""

    def add_guild(self, name="Acme", *, everyone=EVERYDAY, bot_permissions=(), with_bot=True):
        """Create a guild holding its owner and the bot. `everyone` lists @everyone's permissions."""
        guild = Guild(self.new_id(), name, self.add_user("owner"))
        guild.roles[guild.id] = Role(guild.id, "@everyone", guild, bits(*everyone))
        guild.members[guild.owner.id] = Member(guild.owner)
        self.guilds[guild.id] = guild
        if with_bot:
            self.add_bot(guild, *bot_permissions)
        return guild

    def add_bot(self, guild, *permissions):
        """Invite the bot, whose managed role `guild.bot_role` gets `permissions`."""
        role = guild.bot_role = Role(self.new_id(), self.bot.name, guild, bits(*permissions), self.bot.id)
        guild.roles[role.id] = role
        guild.members[self.bot.id] = Member(self.bot, roles=[role])
        if self.hears(guild):
            presences = self.gateway.intents.presences
            data = payloads.guild_create(guild, self.bot, presences=presences)
            del data["unavailable"]  # Its absence tells a join from the end of an outage.
            self.emit("GUILD_CREATE", data)

    def remove_bot(self, guild):
        """Kick the bot out."""
        if self.hears(guild):
            self.emit("GUILD_DELETE", {"id": str(guild.id)})
        del guild.members[self.bot.id]
        self.delete_role(guild.bot_role)
        guild.bot_role = None

    def add_member(self, guild, who, *, nick=None, global_name=None, roles=(), admin=False, bot=False):
        """Have a new name or an existing User join, and return the User."""
        user = who if isinstance(who, User) else self.add_user(who, global_name=global_name, bot=bot)
        roles = [*roles, self.add_role(guild, "Admin", "administrator")] if admin else list(roles)
        guild.members[user.id] = Member(user, nick, roles)
        self._member_event("GUILD_MEMBER_ADD", guild, user)
        return user

    def add_guest(self, voice_channel, name):
        """Have someone come into a voice channel by a guest invite, and return the User."""
        user, guild = self.add_user(name), voice_channel.guild
        guild.members[user.id] = Member(user, guest_in=voice_channel)
        self._member_event("GUILD_MEMBER_ADD", guild, user)
        return user

    def admit_guest(self, guild, user):
        """Make a guest a full member."""
        guild.members[user.id].guest_in = None
        self._member_event("GUILD_MEMBER_UPDATE", guild, user)

    def add_members(self, guild, count, *, roles=()):
        """Add a crowd, named member0 upwards, and return its Users."""
        return [self.add_member(guild, f"member{n}", roles=roles) for n in range(count)]

    def remove_member(self, guild, user):
        """Have a member leave the guild and its threads."""
        del guild.members[user.id]
        for channel in guild.channels.values():
            channel.members = [other for other in channel.members if other is not user]
        if self.hears(guild, "members"):
            self.emit("GUILD_MEMBER_REMOVE", {"guild_id": str(guild.id), "user": payloads.user(user)})

    def edit_member(self, guild, user, *, nick=KEEP, roles=KEEP):
        """Change a member's nickname, or replace their roles (a managed one stays)."""
        member = guild.members[user.id]
        with self._revealing_threads(guild):
            if nick is not KEEP:
                member.nick = nick
            if roles is not KEEP:
                member.roles = list(dict.fromkeys([*(held for held in member.roles if held.bot_id), *roles]))
            self._member_event("GUILD_MEMBER_UPDATE", guild, user)

    def rename_user(self, user, *, name=None, global_name=KEEP):
        """Change an account's names, in every guild."""
        user.name = name or user.name
        if global_name is not KEEP:
            user.global_name = global_name
        for guild in self.guilds.values():
            if user.id in guild.members:
                self._member_event("GUILD_MEMBER_UPDATE", guild, user)

    def add_role(self, guild, name, *permissions):
        """Create a role."""
        role = Role(self.new_id(), name, guild, bits(*permissions))
        guild.roles[role.id] = role
        self._role_event("GUILD_ROLE_CREATE", role)
        return role

    def edit_role(self, role, *, name=None, **permissions):
        """Rename a role, or switch permissions: `edit_role(guild.everyone, embed_links=False)`."""
        allow, deny = _allow_and_deny(permissions)
        with self._revealing_threads(role.guild):
            role.name, role.permissions = name or role.name, role.permissions & ~deny | allow
            self._role_event("GUILD_ROLE_UPDATE", role)

    def delete_role(self, role):
        """Delete a role. No event is sent for the members and overwrites that lose it."""
        guild = role.guild
        del guild.roles[role.id]
        for member in guild.members.values():
            member.roles = [held for held in member.roles if held is not role]
        for channel in guild.channels.values():
            channel.overwrites.pop(role, None)
        if self.hears(guild):
            self.emit("GUILD_ROLE_DELETE", {"guild_id": str(guild.id), "role_id": str(role.id)})

    def add_channel(self, guild, name, *, only=None, forum=False, voice=False, nsfw=False):
        """Create a text or voice channel, or a forum. `only` hides it from all but these users and roles.

        List the bot there too if it should see the channel.
        """
        channel = Channel(self.new_id(), name, FORUM if forum else VOICE if voice else TEXT, guild, nsfw=nsfw)
        if only is not None:
            view = bits("view_channel")
            channel.overwrites = {guild.everyone: (0, view)} | dict.fromkeys(only, (view, 0))
        guild.channels[channel.id] = self.channels[channel.id] = channel
        self._channel_event("CREATE", channel)
        return channel

    def set_overwrite(self, channel, target, **permissions):
        """Replace a role's or user's overwrite, as in `view_channel=False`. No permissions removes it."""
        assert not channel.parent, "Threads take their overwrites from their parent"
        with self._revealing_threads(channel.guild):
            channel.overwrites[target] = _allow_and_deny(permissions)
            if not permissions:
                del channel.overwrites[target]
            self._channel_event("UPDATE", channel)

    def restrict_by_age(self, channel):
        channel.nsfw = True
        self._channel_event("UPDATE", channel)

    def rename_channel(self, channel, name):
        """Rename a channel or thread."""
        channel.name = name
        self._channel_event("UPDATE", channel)

    def delete_channel(self, channel):
        """Delete a thread, or a channel with its threads. Nothing inside gets an event of its own."""
        self._channel_event("DELETE", channel)
        for gone in [*channel.threads, channel]:
            del self.channels[gone.id], channel.guild.channels[gone.id]

    def add_thread(self, parent, name, *, members=(), private=False, archived=False, start=None):
        """Create a thread, owned by its first member. One begun from the message `start` shares its id.

        The bot sees a private thread only if it is among `members` or may manage threads.
        """
        assert not private or (parent.type == TEXT and not start), "This thread cannot be private"
        kind, guild = PRIVATE_THREAD if private else PUBLIC_THREAD, parent.guild
        thread = Channel(start.id if start else self.new_id(), name, kind, guild, parent, archived=archived)
        thread.members = list(members)
        thread.owner = thread.members[0] if thread.members else guild.owner
        guild.channels[thread.id] = self.channels[thread.id] = thread
        if not archived:
            self._channel_event("CREATE", thread, newly_created=True)
        return thread

    def archive(self, thread, archived=True, *, locked=False):
        """Archive a thread, or reopen it."""
        thread.archived, thread.locked, thread.archive_changed_at = archived, locked, now()
        self._channel_event("UPDATE", thread)

    def join_thread(self, thread, user):
        """Add a member to a thread."""
        if user in thread.members:
            return
        thread.members.append(user)
        if user is self.bot:
            self._channel_event("CREATE", thread)
        self._thread_members_event(thread, user, added_members=[payloads.thread_member(thread, user)])

    def leave_thread(self, thread, user):
        """Remove a member from a thread."""
        thread.members.remove(user)
        self._thread_members_event(thread, user, removed_member_ids=[str(user.id)])

    def _thread_members_event(self, thread, user, **change):
        guild = thread.guild
        others = self.hears(guild, "members") and self.can(self.bot, thread)
        if others or (user is self.bot and self.hears(guild)):
            data = {"id": str(thread.id), "guild_id": str(guild.id), "member_count": len(thread.members)}
            self.emit("THREAD_MEMBERS_UPDATE", data | change)

    def _member_event(self, name, guild, user):
        if self.hears(guild, "guilds" if user is self.bot else "members"):
            self.emit(name, payloads.member(guild.members[user.id]) | {"guild_id": str(guild.id)})

    def _role_event(self, name, role):
        if self.hears(role.guild):
            self.emit(name, {"guild_id": str(role.guild.id), "role": payloads.role(role)})

    def _channel_event(self, verb, channel, **extra):
        # Bots are told about channels that they cannot see, but not about such threads.
        if self.hears(channel.guild) and (not channel.parent or self.can(self.bot, channel)):
            name = f"THREAD_{verb}" if channel.parent else f"CHANNEL_{verb}"
            self.emit(name, payloads.channel(channel, self.bot) | extra)

    @contextmanager
    def _revealing_threads(self, guild):
        """Send the active threads of channels that the enclosed change opens to the bot."""
        before = payloads.active_threads(guild, self.bot)
        yield
        after = payloads.active_threads(guild, self.bot)
        parents = {thread.parent for thread in after if thread not in before}
        if parents and self.hears(guild):
            data = payloads.thread_list([thread for thread in after if thread.parent in parents], self.bot)
            where = {"guild_id": str(guild.id), "channel_ids": [str(parent.id) for parent in parents]}
            self.emit("THREAD_LIST_SYNC", data | where)


def _allow_and_deny(permissions):
    allow = bits(*(name for name, value in permissions.items() if value))
    return allow, bits(*permissions) & ~allow
