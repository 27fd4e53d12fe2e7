"""Whether a statement is plainly for or against the topic asked about. In any doubt, it is neither."""

import re
from enum import Enum, auto

from memory.language.speech import negates, own_words
from memory.language.text import stems
from memory.query.answer import Answer, Statement


class Camp(Enum):
    FOR = auto()
    AGAINST = auto()


_TAKES_A_SIDE = {
    Camp.AGAINST: r"(now |still )?(opposes|is against|dislikes|rejects|objects to"
    r"|does not (want|like|support))|“?(i['’]?m|i am) against",
    Camp.FOR: r"(now |still )?(supports|is (for|in favou?r of)|backs|likes)|“?(i['’]?m|i am) (all )?for",
}
_ONLY_VOTES = {Camp.AGAINST: r"-1|no|nope|nah", Camp.FOR: r"\+1|yes|yep|agreed?"}
_CLAUSE_END = re.compile(r"[,.;:”]|\b(?:over|instead|rather|not|because|as|but)\b")
_KEEPS = re.compile(r"\b(stay|keep|stick|remain|delay|postpon|cancel|drop|scrap)\w*", re.IGNORECASE)
SHARED = 0.5  # Of the topic's words.


def camp_of(answer: Answer, statement: Statement) -> Camp | None:
    topic, said = answer.anchor.topic, own_words(statement.message.text)
    for camp in Camp:
        if opening := re.match(rf"(?:{_TAKES_A_SIDE[camp]})\b", statement.text, re.IGNORECASE):
            # Supporting another option is not supporting this one.
            taken = _CLAUSE_END.split(statement.text[opening.end() :])[0]
            return camp if _is_the_topic(taken, topic) else None
        if re.fullmatch(rf"(?:{_ONLY_VOTES[camp]})[.!]*", said, re.IGNORECASE):
            answered = (one.text for one in answer.evidence if one.id in statement.from_ids[1:])
            return (
                camp if any(_is_the_topic(text, topic) and not negates(text) for text in answered) else None
            )
    return None


def _is_the_topic(text: str, topic: str) -> bool:
    wanted = stems(topic)
    turned_round = stems(" ".join(_KEEPS.findall(text))) != stems(" ".join(_KEEPS.findall(topic)))
    return bool(wanted) and len(wanted & stems(text)) >= SHARED * len(wanted) and not turned_round
