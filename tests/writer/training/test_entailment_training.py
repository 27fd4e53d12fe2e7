import numpy as np

from writer.encoders.entailment import Entailment
from writer.notes.meaning import Claim
from writer.training.entailment import train_entailment
from writer.training.wordings import TRAINING, VALIDATION, Fault, Wording, written


def test_no_validation_message_is_trained_on():
    training, validation = (
        {one.claim.sources[-1] for one in written(path)} for path in (TRAINING, VALIDATION)
    )
    assert validation and training.isdisjoint(validation)


def test_training_teaches_a_fault_and_what_it_writes_is_served(tmp_path):
    claim = Claim([("Kai", "I heard Bo left")], "Bo left")
    train_entailment([Wording(claim, Fault.HEARSAY)] * 17, [], tmp_path / "adapter.npz", epochs=2)
    adapter = np.load(tmp_path / "adapter.npz")
    assert all(np.abs(adapter[name]).max() > 0 for name in adapter if name.endswith(".up"))
    before, after = (
        Entailment(path).judge([claim.to_pair()])[0, 0] for path in (None, tmp_path / "adapter.npz")
    )
    assert after < before - 0.1
