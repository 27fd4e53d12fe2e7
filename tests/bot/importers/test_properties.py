import pytest

from tests.bot.importers.fuzzing import TARGETS, fuzz


@pytest.mark.parametrize("target", TARGETS)
def test_generated_input_is_read_rightly_or_refused_clearly(target, memory, tmp_path):
    assert fuzz(target, memory, tmp_path, examples=60).keys() in ({"held"}, {"stored", "refused"})
