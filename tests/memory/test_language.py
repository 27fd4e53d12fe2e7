import pytest

from memory.language.speech import only_asks, own_words


@pytest.mark.parametrize(
    ("text", "own"),
    [
        ("> use Mongo\nno thanks", "no thanks"),
        ("look:\n>>> use Mongo\nand Redis", "look:"),
        ("it logs ```use Mongo``` twice", "it logs twice"),
        ("unclosed ```use Mongo", "unclosed"),
        ("[10:02] <bob> use Mongo\nhe is wrong", "he is wrong"),
        ("[10:02 AM] Bob Ito: use Mongo", ""),
        ("see below\nFwd: use Mongo\nand Redis", "see below"),
        ('Bob said "we should all use Mongo" today', "Bob said […] today"),
        ('I like the "boring" one', 'I like the "boring" one'),
        (">50 replicas is too many", ">50 replicas is too many"),
        ("10:30 works for me", "10:30 works for me"),
    ],
)
def test_own_words(text, own):
    assert own_words(text) == own


@pytest.mark.parametrize(("text", "asks"), [("Why? Really?!", True), ("No. Why?", False), ("", False)])
def test_only_asks(text, asks):
    assert only_asks(text) is asks
