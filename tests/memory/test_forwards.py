"""Erasing someone takes their words out of other people's forwards."""

import pytest

from tests.memory.team import ANA, BOB, files_holding

OTHER = "> Forwarded from Cai:\n> oak is fine"


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("look\n> Forwarded from Bob:\n> I want zebrawood\n> and soon", ["look"]),
        ("> Forwarded from @Bob:\n> zebrawood", []),
        (f"both\n> Forwarded from Bob:\n> zebrawood\n{OTHER}", [f"both\n{OTHER}"]),
        (f"{OTHER}\n> > Forwarded from Bob:\n> > zebrawood", [OTHER]),
        ("look\n> Forwarded:\n> zebrawood\n> or nothing", ["look"]),
        ("> Forwarded:\n> oak is fine", ["> Forwarded:\n> oak is fine"]),
    ],
)
def test_a_forward_goes_with_its_author_and_does_not_come_back(team, text, left):
    memory = team.memory
    team.say(BOB, "zebrawood\n\nor nothing")
    forwarding = team.say(ANA, text)
    memory.erasure.opt_out(team.person(BOB), BOB)
    memory.capture.store(forwarding)
    memory.erasure.scrub()
    assert team.texts() == left
    assert not files_holding(memory.db.folder, "zebrawood")
