import pytest

from memory.audience import Audience
from memory.chat.mentions import find_mentions, mentions_of, spoken_about
from memory.language.names import parts_of
from memory.types import Person

NAMES = (
    *("Will Stone", "May", "Alex Chen", "Alex Kim", "Zoë", "田中", "Kofi Mensah (he/him)", "Jo Ng"),
    *("Ruby", "Ai Tanaka", "Wei He", "Kim Novak", "Joost van der Berg", "Иван Петров", "Lena Klein", "Bill"),
)
KOFI = "Kofi Mensah (he/him)"


@pytest.fixture
def found(team):
    with team.memory.db.transaction():
        for number, name in enumerate(NAMES):
            team.join(f"slack:{number}", name)
            team.say(f"slack:{number}", "hello")
    roster, everything = team.memory.roster, team.everything
    return lambda text: [
        [each.name for each in one.people] for one in find_mentions(roster, everything, text)
    ]


def test_names_are_found(found):
    expected = {
        "ask bob and Ana's team": [["Bob"], ["Ana"]],
        "what does Will think?": [["Will Stone"]],
        "Will was in hospital": [["Will Stone"]],
        "@will hello": [["Will Stone"]],
        "May says no": [["May"]],
        "Alex is away": [["Alex Chen", "Alex Kim"]],
        "Alex Kim is away": [["Alex Kim"]],
        "Kim is away": [["Kim Novak"]],
        "zoe agrees": [["Zoë"]],
        "田中さんは賛成です": [["田中"]],
        "Mensah was diagnosed last week": [[KOFI]],
        "heard mensah is leaving": [[KOFI]],
        "the Mensah case": [[KOFI]],
        "Stone was off sick": [["Will Stone"]],
        "billing goes to Stone": [["Will Stone"]],
        "Jo owns billing": [["Jo Ng"]],
        "jo is out, ask Ng": [["Jo Ng"], ["Jo Ng"]],
        "Ai prefers Go": [["Ai Tanaka"]],
        "that went to Dr He": [["Wei He"]],
        "van der Berg left": [["Joost van der Berg"]],
        "Петров заболел": [["Иван Петров"]],
        "Ruby is away": [["Ruby"]],
        "our Ruby got the job": [["Ruby"]],
        "I told Ruby 3.4 is out": [["Ruby"]],
        "give Ruby 3 days": [["Ruby"]],
        "what does Ruby think of Ruby 3.4?": [["Ruby"]],
    }
    assert {text: found(text) for text in expected} == expected


def test_words_that_only_spell_a_name_are_not(found):
    texts = (
        *("Will it work? It will.", "we ship in May, maybe May 14", "banana", "set in stone", "Stone floor"),
        *("AI is everywhere", "He said no", "the van is here", "das Team ist leider viel zu klein dafür"),
        *("Ruby 3.4 is out", "we are on ruby 3.4.1", "Ruby v4 broke it", "Ruby 3 is faster", "ruby-3.x only"),
        *("it is written in Ruby", "we use Ruby", "upgrade to Ruby", "the Ruby service", "see ruby_version"),
        *("Ruby 3.4 is out, and Ruby is faster now", "Bill the client", "Alex Ferguson retired"),
        *(
            "Michael Chen wrote that book",
            "mail help@will.example",
            "we meet at Yellow Stone",
            "due next May",
        ),
    )
    assert [text for text in texts if found(text)] == []


def test_an_audience_finds_only_people_whom_it_knows(team):
    assert find_mentions(team.memory.roster, Audience(), "ask Bob") == []


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("Dr. Kofi Mensah Jr.", ["Kofi", "Mensah"]),
        ("Mensah, Kofi", ["Kofi", "Mensah"]),
        ("Kofi Mensah, Design", ["Kofi", "Mensah"]),
        ("Kofi | Platform", ["Kofi"]),
        ("[Ops] Kofi - back Monday", ["Kofi"]),
        ("kofi.mensah92", ["kofi", "mensah"]),
        ("Jean-Luc O'Neill 🌴", ["Jean-Luc", "O'Neill"]),
        ("Al J. de la Cruz", ["Al", "Cruz"]),
        ("🙂", []),
    ],
)
def test_the_parts_of_a_name(name, parts):
    assert parts_of(name) == parts


def test_a_known_person_is_found_without_a_roster():
    text = "Price said the price of Ruby 3.4 suits ruby"
    found = mentions_of(Person(1, "Ruby Price"), text)
    assert [(one.start, text[one.start : one.end]) for one in found] == [(0, "Price"), (39, "ruby")]


@pytest.mark.parametrize(
    ("text", "is_about"),
    [
        *((text, False) for text in ("Bob! Guess what", "Oh Bob, how sad", "Done. Bob, your turn")),
        *((text, False) for text in ("Wow Bob, nice", "Hey Bob - long time", "thanks Bob for that")),
        *(
            (text, True)
            for text in ("Bob, who left, knew", "Done. Bob left", "oh Bob is away", "Bob, Bob and I")
        ),
    ],
)
def test_someone_who_is_only_addressed_is_not_spoken_about(text, is_about):
    assert bool(spoken_about(text, mentions_of(Person(1, "Bob"), text))) is is_about
