"""Splitting a view into pages."""

from hypothesis import given, settings
from hypothesis import strategies as st

from bot.chat.view import Button, View, split
from memory.query.answer import Line, Span


def text_of(view):
    return "".join(span.text for line in view.lines for span in line.spans)


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(st.lists(st.lists(st.integers(1, 1500), min_size=1, max_size=3), min_size=1, max_size=12))
def test_splitting_drops_no_text_citation_or_button(lengths):
    lines = tuple(
        Line(tuple(Span(chr(97 + row) * length, (f"{row}.{at}",)) for at, length in enumerate(spans)))
        for row, spans in enumerate(lengths)
    )
    first, last = Button("First", "a"), Button("Last", "b")
    view = View(lines, buttons=(last,), line_buttons={0: (first,)})
    pages = split(view, lambda page: len(text_of(page)) <= 1000)
    assert all(0 < len(text_of(page)) <= 1000 for page in pages)
    assert "".join(map(text_of, pages)) == text_of(view)
    assert {id_ for page in pages for id_ in page.cited} == set(view.cited)
    beside = [button for page in pages for row in page.line_buttons.values() for button in row]
    assert beside == [first] and pages[0].line_buttons[0] == (first,)
    assert [button for page in pages for button in page.buttons] == [last] == list(pages[-1].buttons)
