from datetime import UTC

import pytest

from bot.importers.times import Order, TimeError, Times
from memory.language.dates import iso


@pytest.mark.parametrize(
    "written",
    [
        *("Mon 06/04/2026 21:05", "Mon 04/06/2026 21:05", "Monday, 06.04.2026 21:05", "21:05 6/4/26 (Mon)"),
        *("202604062105", "20260406210500", "20260406210500000", "20260406T210500Z", "20260406 2105"),
        *("2026/04/06 21:05", "2026.4.6. 21:05", "21:05 2026-04-06", "2026-4-6 9:05\u202fPM"),
        *("2026-04-06 21.05", "2026-04-06 21.05.00", "2026-04-06T21-05-00", "2026-04-06 21-05"),
        *("06-Apr-26 09:05 PM", "April 6th, 2026 at 9.05pm", "6 April 2026 21h05", "Mon Apr 6 21:05:00 2026"),
        *("2026-04-06 23:05 UTC +2", "2026-04-06 23:05 gmt+02:00", "2026-04-06T16:05:00\u221205:00"),
        *("2026-04-06T16:05-05", "2026-04-06 21:05:00.000000 UTC", "6 Apr 2026 16:05 -05"),
        *("1775509500", "1775509500,00", "1775509500000", "1775509500000000", "1775509500000000000"),
    ],
)
def test_a_time_is_read_however_it_is_spelt(written):
    assert iso(Times(UTC).to_seconds(written)) == "2026-04-06T21:05:00Z"


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        *(
            (one, "--dates dmy or mdy")
            for one in ("21:05 06/04/2026", "6 4 2026", "6/4-2026", "06. 04. 2026")
        ),
        ("26-04-16 21:05", "--dates dmy or ymd"),
        ("Tue 2026-04-06", "weekday"),
        ("Tue 6 April 2026", "weekday"),
        ("46118.878", "spreadsheet's number"),
        *(
            (one, "cannot read")
            for one in ("260406", "06042026", "2604062105", "260406210500", "060420262105")
        ),
        *((one, "cannot read") for one in ("2026-16-04", "Monday April 2026", "2569-04-06", "6/4 21:05")),
        ("2026-04-06 21:05 CET+1", "cannot read"),
    ],
)
def test_a_time_that_could_be_another_is_refused(written, cause):
    with pytest.raises(TimeError, match=cause):
        Times(UTC).to_seconds(written)


@pytest.mark.parametrize(
    ("times", "day"),
    [
        (Times(UTC, Order.DMY), "2026-04-06"),
        (Times(UTC, Order.MDY), "2026-06-04"),
        (Times(UTC, None, lambda: ["2026-01-01", "6/4/2026", "16/4/2026"]), "2026-04-06"),
        (Times(UTC, None, lambda: ["6/4/2026", "06/16/2026"]), "2026-06-04"),
    ],
)
def test_the_option_or_the_files_other_dates_settle_the_order(times, day):
    assert iso(times.to_seconds("6/4/2026")).startswith(day)
    assert iso(times.to_seconds("2026/01/02")).startswith("2026-01-02")


@pytest.mark.parametrize("others", [["16/4/2026", "4/16/2026"], ["16.4.2026"]])
def test_dates_that_disagree_or_are_laid_out_otherwise_settle_nothing(others):
    with pytest.raises(TimeError, match="either way round"):
        Times(UTC, None, lambda: ["6/4/2026", *others]).to_seconds("6/4/2026")
