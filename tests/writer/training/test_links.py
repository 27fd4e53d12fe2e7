import json
from dataclasses import replace

import pytest

from memory.chat.labelled import read_groups
from memory.errors import SaysoError
from writer.encoders.saliency import SaliencyFilter
from writer.notes.links import LINK_SCORER
from writer.training.examples import CHATS, shortened, split, with_records
from writer.training.links import train_links


def test_the_link_scorer_is_rebuilt_in_the_shape_that_ships(tmp_path, annotator, embedder):
    team, out = with_records(split(read_groups(CHATS))[1])[0], tmp_path / "scorer.json"
    saliency = SaliencyFilter()
    train_links([shortened(team, 50)], saliency, annotator, embedder, out)
    fitted, shipped = (json.loads(path.read_text()) for path in (out, LINK_SCORER))
    assert {name: len(row) for name, row in fitted.items()} == {
        name: len(row) for name, row in shipped.items()
    }
    assert fitted["labelled"] != fitted["unlabelled"]
    with pytest.raises(SaysoError, match="too few records"):
        train_links([replace(shortened(team, 2), records=[])], saliency, annotator, embedder, out)
