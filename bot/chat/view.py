"""What the bot shows. Its text is plain: a platform escapes all of it, and adds only links and emphasis."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

from memory.query.answer import Line, Span, Style
from memory.query.kinds import Asks
from memory.types import Message

LONGEST_SPAN = 300
WORKING = "Still working on this…"


@dataclass(frozen=True)
class Button:
    label: str
    action: str  # At most 90 characters. The platform hands it back to `Assistant.press`.
    danger: bool = False
    asks: str | None = None  # If set, the platform first asks for a text, in a form with this title.


@dataclass(frozen=True)
class Markup:
    escape: Callable[[str], str]
    bold: Callable[[str], str]
    link: Callable[[int, str | None], str]  # Given a citation's number and its address.
    bullet: str = "• "
    after_label: str = ": "


@dataclass(frozen=True)
class Paragraph:
    lines: list[str]
    style: Style  # Of its first line.
    buttons: tuple[Button, ...]

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


@dataclass(frozen=True)
class View:
    lines: tuple[Line, ...]
    title: str = ""
    sources: Mapping[str, Message] = field(default_factory=dict)  # By id, for every citation.
    buttons: tuple[Button, ...] = ()
    numbers: Mapping[str, int] = field(default_factory=dict)  # Each citation's [n], the same on every page.
    line_buttons: Mapping[int, tuple[Button, ...]] = field(default_factory=dict)  # By their line's index.
    about: frozenset[str] = frozenset()  # The accounts of those whom it may quote others about.
    rated_as: Asks | None = None  # If set, it has thumbs, which are counted under this kind of question.
    working: bool = False  # It says that another view is on its way.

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

    def render(self, markup: Markup) -> list[str]:
        """Each line, in a platform's markup."""
        escape, bold = markup.escape, markup.bold

        def span_text(span: Span, *, strong: bool) -> str:
            links = [markup.link(self.numbers[id_], self.sources[id_].url) for id_ in span.from_ids]
            if span.context and len(links) > 1:
                links = [links[0], f" ({escape(span.context)} ", *links[1:], ")"]
            text = bold(escape(span.text)) if strong else escape(span.text)
            return f"{text} {''.join(links)}".rstrip()

        def line_text(line: Line) -> str:
            strong = line.style is Style.HEADING and not line.label
            spans = " ".join(span_text(span, strong=strong and not at) for at, span in enumerate(line.spans))
            text = markup.after_label.join(filter(None, (line.label and bold(escape(line.label)), spans)))
            return markup.bullet + text if line.style is Style.BULLET else text

        return list(map(line_text, self.lines))

    def paragraphs(self, markup: Markup) -> list[Paragraph]:
        """The lines that are set together: the lead, a heading and its bullets, or a row with its buttons."""
        found: list[Paragraph] = []
        for index, (line, text) in enumerate(zip(self.lines, self.render(markup), strict=True)):
            new, last = Paragraph([text], line.style, self.line_buttons.get(index, ())), found[-1:]
            if last and not (new.buttons or last[0].buttons) and _continues(last[0].style, line.style):
                last[0].lines.append(text)
            else:
                found.append(new)
        return [*found, Paragraph([WORKING], Style.ASIDE, ())] if self.working else found


def _continues(opening: Style, style: Style) -> bool:
    if style is Style.BULLET:
        return opening in (Style.HEADING, Style.BULLET, Style.PLAIN)
    return style is opening is not Style.HEADING


def split(view: View, fits: Callable[[View], bool], most_lines: int = 40) -> list[View]:
    """Cut a view into pages that each fit, dropping nothing. Its own buttons go on the last."""

    def with_line(page: View, line: Line, buttons: tuple[Button, ...]) -> View:
        # Even an empty entry is kept, so that a platform lays all the pages out alike.
        beside = {**page.line_buttons, len(page.lines): buttons} if view.line_buttons else {}
        return replace(page, lines=(*page.lines, line), line_buttons=beside)

    blank = replace(view, lines=(), buttons=(), line_buttons={}, rated_as=None)
    pages = [blank]
    for index, line in enumerate(view.lines):
        buttons = view.line_buttons.get(index, ())
        for part in [line] if fits(with_line(blank, line, buttons)) else _parts(line):
            page = pages[-1]
            grown = with_line(page, part, buttons)
            room = most_lines - (part.style is Style.HEADING)  # A heading does not end a page.
            if page.lines and (len(page.lines) >= room or not fits(grown)):
                pages.append(with_line(blank, part, buttons))
            else:
                pages[-1] = grown
            buttons = ()
    pages[-1] = replace(pages[-1], buttons=view.buttons, rated_as=view.rated_as)
    return pages


def _parts(line: Line) -> Iterator[Line]:
    for span in line.spans:
        for start in range(0, len(span.text), LONGEST_SPAN):
            yield replace(line, spans=(replace(span, text=span.text[start : start + LONGEST_SPAN]),))
