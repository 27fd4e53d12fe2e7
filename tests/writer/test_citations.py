import pytest

from writer.wording.citations import cited_sentences


@pytest.mark.parametrize(
    "marks",
    [
        "[1][2]",
        "[1], [2]",
        "[1, 2]",
        "[1-2]",
        "[1–2]",
        "[1 and 2]",
        "【1】【2】",
        "【1，2】",
        "[^1][^2]",
        "【1†a】［2］",
    ],
)
@pytest.mark.parametrize("form", ["It moved {}. It rains [3].", "It moved. {} It rains. [3]"])
def test_citations_are_read_however_they_are_written(marks, form):
    assert cited_sentences(form.format(marks)) == [("It moved.", [1, 2]), ("It rains.", [3])]


def test_a_citation_after_a_chinese_stop_belongs_to_its_sentence():
    assert cited_sentences("改到周四。【1】下雨了。【2-4】") == [("改到周四。", [1]), ("下雨了。", [2, 3, 4])]
