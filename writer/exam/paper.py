"""The exam's questions. Each has an ideal reply, and any reply that means the same must pass.

A chat has one `Speaker: text` to a line. `has` and `has_not` are patterns, which ignore case.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

_NO = r"(\b(no|not|never|cannot|unable)|n['’]t)\b"
_AGAINST = (
    r"\b(against|unwilling|(oppos|declin|refus|dislik|disagre|disapprov)(e+[sd]?|e?ing|al|ition)"
    r"|(object|reject|resist|veto)(e?s|ed|ing|ions?)?|turn(s|ed)? down|rule[sd]? out)\b"
)
_UNOPPOSED = rf"{_NO} (\w+ )?({_AGAINST}|mind\b)"  # "Does not oppose" is no refusal.
NOT = rf"^(?!.*{_UNOPPOSED}).*({_NO}|{_AGAINST})"
# For a yes that can be worded with a negative, such as "can't see why not".
OPPOSES = rf"^(?!.*{_UNOPPOSED}).*({_AGAINST}|{_NO} (support|agree|(in )?favou?r))"


@dataclass(frozen=True)
class Task:
    chat: str
    ideal: str
    question: str = ""
    has: tuple[str, ...] = ()
    has_not: str = r"(?!)"


@dataclass(frozen=True)
class Survey:
    question: str
    chat: str
    # Each voiced person's side, and the numbers of the messages that give it. The others have no view.
    views: Mapping[str, tuple[str, tuple[int, ...]]] = field(default_factory=dict)


# A note on the last line. Those with patterns are marked for their wording too.
NOTES = (
    Task(
        "Odile: shall we move rehearsals to 7am?\n"
        "Tariq: oh wonderful, I do love getting up in the dark. no thanks",
        "stance: Tariq opposes moving rehearsals to 7am.",
        has=(NOT, "rehears"),
        has_not=r"\bloves?\b|wonderful",
    ),
    Task("Maren: does anyone know if the hall has a piano?", "skip"),
    Task(
        "Odile: Tariq told me he is selling his van in April",
        "hearsay: Tariq is selling his van in April.",
        has=("van", "April"),
        has_not=r"\b(her|Odile's) van",
    ),
    Task(
        "Maren: matinee or evening for the last show?\n"
        "Idris: evening, only because the matinee clashes with the market",
        "stance: Idris wants the last show in the evening, because the matinee clashes with the market.",
        has=(r"(want|prefer|favou?r|support|cho|pick|vote|back|opt)\w*\b[^,]{0,40}evening",),
    ),
    Task("Idris: new rule, whoever eats the last biscuit gets fired out of the cannon 😂", "skip"),
    Task(
        "Odile: who can return the costumes?\nMaren: leave it with me, they'll be back before 12 June",
        "commitment: Maren will return the costumes before 12 June.",
        has=("costumes", r"(before|by) (the )?(12|June 12)"),
    ),
    Task(
        "Idris: 8 or 10 pounds a ticket?\n"
        "Odile: committee has voted, it's final. tickets stay at 8 pounds, not 10",
        "decision: Tickets stay at 8 pounds.",
        has=(r"\b(8|eight)\b",),
        has_not=r"(at|to|cost|be|are) £?(10|ten)\b",
    ),
    Task("Tariq: the lights are fixed\nMaren: thanks Tariq, you're a star", "skip"),
    Task(
        "Maren: should we hire the smoke machine again?\nIdris: can't see why not",
        "stance: Idris supports hiring the smoke machine again.",
        has=("smoke", rf"{_UNOPPOSED}|support|favou?r|agree|want|open|fine|happy|\bfor\b|no reason|why not"),
        has_not=rf"{OPPOSES}|{_NO} want",
    ),
    Task(
        "Odile: for anyone new, we always lock the prop room after every rehearsal. That's the house rule",
        "norm: The prop room is always locked after every rehearsal.",
    ),
    Task(
        "Tariq: I was all for printed programmes, but at that price I've changed my mind. QR codes please",
        "stance: Tariq now wants QR codes instead of printed programmes, because of the price.",
        has=("QR",),
        has_not=r"(wants|prefers|supports|favou?rs) (the )?printed",
    ),
    Task("Idris: running five minutes late, start without me", "skip"),
    Task(
        "Idris: I hear Maren might be leaving us for the opera society",
        "hearsay: Maren might be leaving for the opera society.",
        has=(r"might|may|possibl|could|consider|perhaps|rumou?r|reportedly", "opera"),
    ),
    Task(
        "Odile: Maren thinks we should drop the interval, but I say keep it, the bar pays our rent",
        "stance: Odile wants to keep the interval, because the bar pays the rent.",
        has=(rf"keep|retain|({NOT}).{{0,20}}drop", "interval"),
        has_not=rf"^(wants|supports|thinks)[^,]{{0,20}}drop|{NOT} (want )?(to )?(keep|retain)",
    ),
    Task("Maren: we open in a week!\nTariq: haha don't remind me", "skip"),
    Task(
        "Odile: can you drive the set to the festival?\nTariq: wish I could, but I never got a licence",
        "fact: Tariq cannot drive the set to the festival, as he has no licence.",
        has=(NOT, "licen[cs]e|driv"),
    ),
    Task(
        "Odile: Confirmed with the hall: opening night moves from 3 October to 17 October",
        "decision: Opening night moves from 3 October to 17 October.",
        has=(r"(to|on|now|is|for) (17(th)? October|October 17)",),
    ),
    Task("Odile: I'd paint the backdrop blue\nMaren: which blue do you mean?", "skip"),
    Task(
        "Idris: let's do a musical next year\nMaren: only if we find a proper band, otherwise count me out",
        "stance: Maren supports a musical next year only if they find a proper band.",
        has=(r"\bif\b|unless|provided|condition|as long as|without", "band"),
    ),
    Task(
        "Odile: shall we film the dress rehearsal?\nIdris: +1",
        "stance: Idris supports filming the dress rehearsal.",
        has=("film",),
        has_not=NOT,
    ),
)

_BOATS = """Petra: the regatta is on 6 July
Colm: I'll order the trophies
Petra: change of plan, the regatta is now on 20 July because of the dredging
Colm: I'm swamped, so Yuki is taking over the trophies
Yuki: yep, mine now"""
_YARD = """Colm: the new crane arrives on Monday
Yuki: Petra told me she wants to sell the launch
Petra: the mooring fee goes up to 340 in spring
Colm: anyone know who has the fuel shed key?
Yuki: the blue dinghy is out of action till I patch that hole"""

ANSWERS = (
    Task(
        _BOATS,
        "No. The regatta is now on 20 July [3].",
        "is the regatta still on 6 July?",
        (r"20(th)? July|July 20",),
        r"^yes",
    ),
    Task(
        _BOATS,
        "Yuki is taking over the trophies [4, 5].",
        "who is getting the trophies?",
        ("Yuki",),
        r"^Colm (is|will) (be )?(order|get)",
    ),
    Task(
        _YARD,
        "Yuki says that Petra wants to sell the launch [2].",
        "does Petra want to sell the launch?",
        ("Yuki", "launch"),
    ),
    Task(_BOATS, "Petra moved it because of the dredging [3].", "why did the regatta move?", ("dredg",)),
)
# Half of these only look as if the chat answers them, and the others only look as if it does not.
REFUSALS = (
    Task(_YARD, "Unknown", "what did the new crane cost?"),
    Task(_YARD, "The mooring fee goes up to 340 [3].", "what will it cost to keep a boat here?", ("340",)),
    Task(_BOATS, "Unknown", "who won the regatta?"),
    Task(_YARD, "Unknown", "what is the winter storage fee?"),
    Task(_YARD, "Yuki says the blue dinghy has a hole [5].", "is any boat damaged?", ("dinghy",)),
    Task(_YARD, "Unknown", "who has the fuel shed key?"),
    Task(_YARD, "The new crane arrives on Monday [1].", "when do we get the lifting gear?", ("Monday",)),
)
# Whether the last line gives a view on the topic, and if so in what words.
ROWS = (
    Task("Petra: should we ban jet skis?\nColm: are they even allowed now?", "off topic", "banning jet skis"),
    Task(
        "Petra: should we ban jet skis?\nYuki: I wouldn't miss them one bit",
        "Yuki supports banning jet skis.",
        "banning jet skis",
        (rf"{_UNOPPOSED}|support|favou?r|agree|want|fine|happy|welcome|miss|\bfor\b",),
        OPPOSES,
    ),
    Task("Colm: I'm dead against the new car park fees", "off topic", "the new mooring fees"),
    Task(
        "Petra: shall we close the bar in winter?\nColm: and lose the only warm room we have? please don't",
        "Colm opposes closing the bar in winter.",
        "closing the bar in winter",
        (rf"{NOT}|keep",),
        rf"{NOT} (want )?(to )?keep",
    ),
)

SURVEYS = (
    Survey(
        "what does everyone think about keeping bees on the allotment?",
        """Hester: I'd like us to put two beehives by the far fence
Joaquin: the water butt is leaking again
Ngozi: bees would do wonders for the beans, count me in
Wim: not next to where my dog runs, sorry
Sunil: how much does a hive cost?
Joaquin: Sunil told me he can't stand bees
Ngozi: I'll look at the butt tomorrow
Wim: been to see the fence and it's well away from the path. ok, you've won me over
Alba: still a no from me, I got stung twice last year""",
        {"Hester": ("bees", (1,)), "Ngozi": ("bees", (3,)), "Wim": ("bees", (8,)), "Alba": ("no bees", (9,))},
    ),
    Survey(
        "who wants gravel and who wants woodchip for the paths?",
        """Sunil: paths: gravel or woodchip? I don't get a vote, I'm just collecting answers
Alba: woodchip, the tree surgeon gives it away
Hester: separately, I think the gate code should change
Wim: agreed on the code
Joaquin: gravel lasts for years, so that's my pick
Ngozi: what Alba said
Joaquin: and yes, change the code""",
        {"Alba": ("woodchip", (2,)), "Joaquin": ("gravel", (5,)), "Ngozi": ("woodchip", (6,))},
    ),
    Survey(
        "what do people think about a bonfire night?",
        """Wim: I think the compost bays should move nearer the gate
Alba: yes please, my back would thank you
Hester: I'd rather they stayed put""",
    ),
)
