import pytest

from memory.query.ask import ask
from memory.types import GROUP, Kind
from tests.chats import chat
from tests.scripted import ScriptedWriter

STUDIO = """
1 Ada: I propose that we move the studio to Lisbon, the rent there is half
2 Bo ^1: I'm against moving the studio to Lisbon, my clients are here
3 Cy ^1: +1
4 Di ^1: would the moving van fit the kiln?
5 Di: the printer is out of toner again
6 Bo ^1: Eve told me she is against moving the studio to Lisbon
7 Eve: the pottery fair is on 9 May
8 Bo +10d: I changed my mind, I now support moving the studio to Lisbon
9 Eve +11d: the pottery fair has moved to 16 May
10 Ada +12d: Decided: the studio moves to Lisbon in June
11 Cy +12d: I'm allergic to peanuts, by the way
"""


@pytest.fixture
def studio(memory):
    writer = (
        ScriptedWriter()
        .on("I propose", "proposes moving the studio to Lisbon")
        .on("my clients", "opposes moving the studio to Lisbon")
        .on("+1", "supports moving the studio to Lisbon")
        .on("Eve told me", "is against moving the studio to Lisbon", owner="Eve")
        .on("is on 9 May", "The pottery fair is on 9 May", owner=GROUP)
        .on("changed my mind", "now supports moving the studio to Lisbon", updates="opposes moving")
        .on("moved to 16 May", "The pottery fair has moved to 16 May", owner=GROUP, updates="9 May")
        .on("Decided", "The studio moves to Lisbon in June", owner=GROUP)
        .on("peanuts", "is allergic to peanuts", kind=Kind.FACT)
    )
    chat(memory, STUDIO, writer)
    return memory


@pytest.fixture
def asked(ranking):
    return lambda memory, question: ask(memory, memory.operator_audience(), question, ranking)
