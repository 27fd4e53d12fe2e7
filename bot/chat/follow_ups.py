"""The wording of a question that continues an earlier one, and needs no mention of the bot."""

import re

FOLLOW_UP = re.compile(r"(and|what about|how about)\b.{0,60}\?", re.IGNORECASE)
