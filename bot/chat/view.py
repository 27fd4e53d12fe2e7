"""What the bot shows. Its text is plain: a platform escapes all of it, and adds only links and emphasis."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from memory.query.answer import Line, Span
from memory.types import Message

LONGEST_SPAN = 300


@dataclass(frozen=True)
class Button:
    label: str
    action: str  # At most 90 characters. The platform hands it back to `Assistant.press`.
    danger: bool = False
    asks: str | None = None  # If set, the platform first asks for a text, in a form with this title.


@dataclass(frozen=True)
class View:
    lines: tuple[Line, ...]
    title: str = ""
    sources: Mapping[str, Message] = field(default_factory=dict)  # By id, for every citation.
    buttons: tuple[Button, ...] = ()
    numbers: Mapping[str, int] = field(default_factory=dict)  # Each citation's [n], the same on every page.
    # Buttons that go with one line, by its index. Splitting moves them into their page's `buttons`.
    line_buttons: Mapping[int, tuple[Button, ...]] = field(default_factory=dict)
    about: frozenset[str] = frozenset()  # The accounts of those whom it may quote others about.

    @classmethod
    def of(cls, text: str, *buttons: Button) -> "View":
        return cls(tuple(map(Line.of, text.split("\n"))), buttons=buttons)

    @classmethod
    def citing(cls, lines: Iterable[Line], sources: Iterable[Message], title: str = "") -> "View":
        view = cls(tuple(lines), title, {message.id: message for message in sources})
        return replace(view, numbers={id_: number for number, id_ in enumerate(view.cited, 1)})

    @property
    def cited(self) -> list[str]:
        return list(dict.fromkeys(id_ for line in self.lines for id_ in line.from_ids))

    def render(
        self, escape: Callable[[str], str], bold: Callable[[str], str], link: Callable[[int, str | None], str]
    ) -> list[str]:
        """Each line in a platform's markup. `link` is given a citation's number and its address."""

        def span_text(span: Span) -> str:
            links = [link(self.numbers[id_], self.sources[id_].url) for id_ in span.from_ids]
            if span.context and len(links) > 1:
                links = [links[0], f" ({escape(span.context)} ", *links[1:], ")"]
            return f"{escape(span.text)} {''.join(links)}".rstrip()

        return [
            "  ".join(
                filter(None, (line.label and bold(escape(line.label)), " ".join(map(span_text, line.spans))))
            )
            for line in self.lines
        ]


def split(view: View, fits: Callable[[View], bool], most_lines: int = 40) -> list[View]:
    """Cut a view into pages that each fit, dropping nothing. Its own buttons go on the last."""
    blank = replace(view, lines=(), buttons=(), line_buttons={})
    pages = [blank]
    for index, line in enumerate(view.lines):
        buttons = view.line_buttons.get(index, ())
        for part in [line] if fits(replace(blank, lines=(line,))) else _parts(line):
            page = pages[-1]
            grown = replace(page, lines=(*page.lines, part), buttons=page.buttons + buttons)
            if page.lines and (len(page.lines) >= most_lines or not fits(grown)):
                pages.append(replace(blank, lines=(part,), buttons=buttons))
            else:
                pages[-1] = grown
            buttons = ()
    pages[-1] = replace(pages[-1], buttons=pages[-1].buttons + view.buttons)
    return pages


def _parts(line: Line) -> Iterator[Line]:
    for span in line.spans:
        for start in range(0, len(span.text), LONGEST_SPAN):
            yield Line((replace(span, text=span.text[start : start + LONGEST_SPAN]),), line.label)
