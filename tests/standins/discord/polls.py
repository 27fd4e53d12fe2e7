"""Driving polls."""

from datetime import timedelta

from . import payloads
from .chat import Chat
from .state import Message, Poll, now

POLL_RESULT = 46


class Polls(Chat):
    """Answers are named by their text here. Events name them by id alone, as on Discord."""

    def poll(self, user, channel, question, answers, *, content="", multiple=False, days=1, at=None):
        """Post a poll and return its message."""
        expiry = (at or now()) + timedelta(days=days)
        poll = Poll(question, dict(enumerate(answers, 1)), expiry, multiple)
        return self.say(user, channel, content, at=at, poll=poll)

    def vote(self, user, message, answer):
        """Vote. Unless the poll takes several answers, an earlier vote is withdrawn first."""
        poll = message.poll
        assert not user.bot and not poll.closed
        for id_, voters in poll.votes.items():
            if user in voters and not poll.multiple:
                self.unvote(user, message, poll.answers[id_])
        poll.votes.setdefault(poll.id_of(answer), []).append(user)
        self._vote_event("MESSAGE_POLL_VOTE_ADD", user, message, answer)

    def unvote(self, user, message, answer):
        message.poll.votes[message.poll.id_of(answer)].remove(user)
        self._vote_event("MESSAGE_POLL_VOTE_REMOVE", user, message, answer)

    def close_poll(self, message):
        """Update the poll's message, then post and return the notice of its result."""
        poll = message.poll
        poll.closed, poll.expiry = True, min(poll.expiry, now())
        self._message_event("MESSAGE_UPDATE", message)
        counts = {id_: len(voters) for id_, voters in poll.votes.items()}
        most = max(counts.values(), default=0)
        result = {
            "poll_question_text": poll.question,
            "victor_answer_votes": most,
            "total_votes": sum(counts.values()),
        }
        winners = [id_ for id_, count in counts.items() if count == most]
        if most and len(winners) == 1:
            result |= {"victor_answer_id": winners[0], "victor_answer_text": poll.answers[winners[0]]}
        fields = [{"name": name, "value": str(value), "inline": False} for name, value in result.items()]
        notice = Message(self.new_id(), message.channel, message.author, type=POLL_RESULT, reply_to=message)
        notice.embeds = [{"type": "poll_result", "fields": fields}]
        return self.publish(notice)

    def _vote_event(self, name, user, message, answer):
        if self.hears_in(message.channel, "polls"):
            data = {"user_id": str(user.id), "message_id": str(message.id)}
            self.emit(
                name, data | {"answer_id": message.poll.id_of(answer)} | payloads.location(message.channel)
            )
