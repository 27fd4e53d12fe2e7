from dataclasses import replace
from itertools import cycle

from hypothesis import given, settings
from hypothesis import strategies as st

from bot.chat.view import Button, View, split
from bot.slack.blocks import fits, to_dialog, to_form, to_message
from memory.query.answer import Line, Span, Style
from memory.query.kinds import Asks
from memory.types import Message
from tests.standins.slack.limits import check_message, check_view
from tests.standins.slack.model import visible_text
from tests.standins.slack.pings import find_pings

PIECES = ["<!everyone>", "<@U1>", "@here", "&", "<", "*", "`", "\n", " ", "é", "word"]
TEXTS = st.builds(
    lambda pieces, times: "".join(pieces) * times,
    st.lists(st.sampled_from(PIECES), max_size=5),
    st.sampled_from([1, 40, 700]),
)


def sources(count):
    url = "https://standin.slack.com/archives/C1/p{}?thread_ts=1&cid=C1"
    return [Message(n, f"m{n}", "c", "c", "a", 1, "Ana", 0, "", url=url.format(n)) for n in range(count)]


@settings(max_examples=40, deadline=None, derandomize=True, database=None)
@given(st.lists(TEXTS, min_size=1, max_size=4), st.integers(0, 60))
def test_any_view_splits_into_messages_that_slack_accepts_and_that_ping_nobody(texts, citations):
    cited = sources(citations)
    styles = cycle(Style)
    lines = [Line((Span(text, tuple(one.id for one in cited)),), "<!here>", next(styles)) for text in texts]
    lines += [Line.of("<@U1>", style=next(styles)) for _ in range(citations)]
    beside = {at: (Button("Done", "a"),) * (at % 3) for at in range(len(lines))}
    view = replace(View.citing(lines, cited, "<!channel>"), line_buttons=beside, rated_as=Asks.FACT)
    for page in split(view, fits):
        check_message(message := to_message(page))
        check_view(to_dialog(page, "x" * 30, ""))
        assert not find_pings(message)


def test_a_long_line_keeps_every_word_and_link_whole():
    cited, words = sources(50), [f"w{number}" for number in range(500)]
    view = View.citing([Line((Span(" ".join(words), tuple(one.id for one in cited)),))], cited)
    sections = visible_text(to_message(view)["blocks"])
    assert len(sections) > 1 and set(words) <= set(" ".join(sections).split())
    assert all(f"|[{number}]>" in "\n".join(sections) for number in range(1, 51))


def test_text_can_make_no_link_and_no_emphasis():
    message = to_message(View.of("<https://a.example|[1]> *Bob* snake_case"))
    [text] = visible_text(message["blocks"])
    assert "<" not in text and "*Bob*" not in text and "snake_case" in text
    assert message["unfurl_links"] is message["unfurl_media"] is False


def test_buttons_and_forms_stay_within_their_limits():
    buttons = [Button("x" * 200, "same", asks="y" * 300)] * 22
    check_message(to_message(View.of("", *buttons)))
    check_view(to_form("z" * 200, "{}"))
    assert fits(View.of("", *buttons)) and not fits(View.of("", *buttons, buttons[0]))


def test_the_lead_groups_small_print_and_buttons_each_have_their_place():
    done, disown = Button("Done", "a"), Button("Not mine", "b")
    lines = (
        Line.of("Two are open.", style=Style.LEAD),
        Line((), "Ana", Style.HEADING),
        *(Line.of(task, style=Style.BULLET) for task in ("glaze", "fire", "sweep", "lock up")),
        Line.of("Nothing found from Bo.", style=Style.ASIDE),
    )
    blocks = to_message(View(lines, line_buttons={4: (done,), 5: (done, disown)}))["blocks"]
    assert [(block["type"], *visible_text(block)) for block in blocks] == [
        ("section", "Two are open."),
        ("section", "*Ana*\n•  glaze\n•  fire"),
        ("section", "•  sweep", "Done"),
        ("section", "•  lock up"),
        ("actions", "Done", "Not mine"),
        ("context", "Nothing found from Bo."),
    ]
