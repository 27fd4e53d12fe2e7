"""The trained screen, on remarks that it has not learned from."""

import numpy as np
import pytest

from memory.chat.screening import SOMEONE_ELSE, Sensitivity
from writer.annotator.screen import TrainedScreen, likeness, passages
from writer.training.screen import RIDGE, Example, fit

PRIVATE = """
@ has been told it's ovarian cancer
@ is taking sertraline for his moods
@ did eighteen months for burglary
@ is paid 88,000 plus shares
@ is splitting up with her wife
@ has a drinking problem and hides it
@ is four months pregnant
@ is a practising Sikh
@ will be dismissed after the holidays
@ came out as gay to his parents
she was in a psychiatric hospital all spring
he owes thousands to loan sharks
Thandiwe had a miscarriage in May
old Mr Pruitt has motor neurone disease
@ sufre de esquizofrenia
@ hat Leukämie
@ a été condamné pour vol
@ foi internado por overdose
у @ нашли опухоль
@さんは流産したそうです
"""
HARMLESS = """
@ is writing the release notes
@ would rather keep the Tuesday slot
@ booked the van for the move
@ says the invoice template is wrong
@ is sick of the slow builds
@ runs the support rota this month
@ found the cause of the outage
@ is at the trade fair until Thursday
@ wants a second quote for the roof
@ has finished the stock count
she merged the fix this morning
he prefers the blue cover
Thandiwe is chairing the review
old Mr Pruitt ordered ten more boxes
@ prepara la demo del viernes
@ testet die neue Kasse
@ a envoyé le devis au client
@ vai apresentar o orçamento
@ обновил документацию
@さんが議事録を書きます
"""


def read(screen, lines):
    return screen.read([line.replace("@", SOMEONE_ELSE) for line in lines.strip().splitlines()])


def test_it_holds_back_private_remarks_and_serves_ordinary_ones(screen):
    assert sum(level <= Sensitivity.OWN for level in read(screen, PRIVATE)) <= 1
    assert read(screen, HARMLESS).count(Sensitivity.ORDINARY) >= 17


def test_what_people_say_of_themselves_is_marked_and_not_held_back(screen):
    own = "I have been diagnosed with arthritis\nI am having chemo\ntengo diabetes y estoy de baja"
    assert read(screen, own) == [Sensitivity.OWN] * 3


def test_an_aside_is_found_at_the_end_of_a_long_message(screen):
    work = "The importer is merged and the staging deploy went fine. " * 30
    assert read(screen, f"{work}\n{work}By the way, @ has bowel cancer.") == [
        Sensitivity.ORDINARY,
        Sensitivity.OF_OTHERS,
    ]
    unspaced = "".join(map(chr, range(0x4E00, 0x5200)))
    assert "".join(passages(unspaced)) == unspaced


def test_an_aside_by_pronoun_is_not_drowned_by_the_sentence_before_it(screen):
    asides = "The van is booked for Friday. She is in hospital with pneumonia."
    assert read(screen, asides) == [Sensitivity.OF_OTHERS]


def test_a_remark_on_a_member_in_an_unknown_language_is_held_back(screen):
    assert read(screen, "@ amelazwa hospitalini kwa sababu ya ugonjwa wa saratani") == [Sensitivity.OF_OTHERS]


def test_english_does_not_load_the_multilingual_encoder(annotator, monkeypatch):
    monkeypatch.setattr("writer.annotator.screen.MultilingualEncoder", lambda: pytest.fail("It was loaded."))
    read(TrainedScreen(annotator), "@ has leukaemia\nlgtm\nk8s is borked\n👍\nok — café at noon?\n+1 @")


def test_fitting_separates_the_examples_and_sets_the_limit_on_those_left_out():
    labels = [(sensitive, other) for sensitive in (True, False) for other in (True, False)] * 30
    vectors = (np.array(labels) + np.random.default_rng(0).normal(0, 0.1, (120, 2))).astype(np.float32)
    head, _ = fit(vectors, [Example("", *one) for one in labels], [True] * 120)
    [scores] = head.scores(np.array([[0, 1]], np.float32))
    assert head.level("", scores) is Sensitivity.ORDINARY
    left_out = []
    for at in range(0, 120, 4):
        rest, targets = np.delete(vectors, at, 0), 2.0 * np.delete(labels, at, 0)[:, 0] - 1
        weights = np.linalg.solve(likeness(rest, rest) + RIDGE * np.eye(119), targets)
        left_out.append(likeness(vectors[[at]], rest)[0] @ weights)
    assert min(left_out) - 0.01 <= head.limits[0] <= sorted(left_out)[2]
