"""What the encoder makes of one text by itself, and where each part lies in its vector."""

from itertools import accumulate, pairwise

from memory.discussions.labels import ACTS


def consecutive(*widths: int) -> list[slice]:
    return [slice(*ends) for ends in pairwise((0, *accumulate(widths)))]


RESPONSES = (None, "agrees", "opposes")
# Logits, each for a label that training has: PRO backs what its matter proposes, OPENS the first
# message of its matter, and CHATTER one of no matter. SURVEY and ONE_VIEW are kinds of question.
ACT, RESPONSE, PRO, SENSITIVE, PASTED, OPENS, CHATTER, SURVEY, ONE_VIEW, INVITES, ANSWERS = consecutive(
    len(ACTS), len(RESPONSES), 1, 1, 1, 1, 1, 1, 1, 16, 16
)  # A reply's ANSWERS points the way of its parent's INVITES.
CUES = ANSWERS.stop
OF_MESSAGES = slice(0, CHATTER.stop)
# Logits for each token: it names a question's topic, what a view backs, or what it turns down.
TOPIC_WORD, BACKED_WORD, REJECTED_WORD = range(3)
