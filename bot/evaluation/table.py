"""A report as lines of text."""

from collections.abc import Iterator

from bot.evaluation.figures import COUNTED, TITLES, Figure
from bot.evaluation.plan import Stage
from bot.evaluation.run import Report, Table


def heading(report: Report) -> str:
    groups, questions = len(report.groups), sum(group["questions"] for group in report.groups)
    facts = [
        f"{'validation groups' if report.validation else 'groups'}: {groups}",
        f"questions: {questions}",
        "labels only" if report.stage is Stage.ANNOTATED else "",
        f"Writer: {report.model or 'none'}",
        f"answers: {report.answer_model or 'fast'}" if questions else "",
        f"judge: {report.judge_model}" if report.judge_model else "",
    ]
    return f"{report.folder} ({', '.join(filter(None, facts))})"


def figure_names(table: Table) -> list[str]:
    return [name for name in TITLES if any(name in figures for figures in table.values())]


def report_lines(report: Report) -> Iterator[str]:
    yield heading(report)
    categories = report.categories.items() if len(report.categories) > 1 else ()
    stored = (("Annotator", report.annotator), ("Records", report.records))
    for title, table in (*stored, ("All questions", report.systems), *categories):
        if table:
            yield ""
            yield from _lines(title, table)
    yield ""
    yield "In brackets: 95% intervals, from resampling questions (groups, for the annotator and records)."
    if report.full_context_skipped:
        yield f"Full context leaves out {report.full_context_skipped} questions, whose chat does not fit."


def _lines(title: str, table: Table) -> Iterator[str]:
    rows = [[title, "n", *table]]
    for name in figure_names(table):
        figures = [one.get(name) for one in table.values()]
        n = next(figure.n for figure in figures if figure)
        rows.append([TITLES[name], str(n), *(_cell(name, figure, n) for figure in figures)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()


def _cell(name: str, figure: Figure | None, n: int) -> str:
    if figure is None:
        return "-"
    text = f"{figure.total:.0f}" if name in COUNTED else f"{figure.value:.2f}"
    if name not in COUNTED and figure.low is not None:
        text += f" [{figure.low:.2f}, {figure.high:.2f}]"
    return text if figure.n == n else f"{text} n={figure.n}"
