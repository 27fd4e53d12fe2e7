"""The trained screen, on remarks that it has not learned from."""

import numpy as np
import pytest

from memory.chat.screening import SOMEONE_ELSE, Sensitivity
from writer.annotator.screen import TrainedScreen, passages
from writer.training.screen import KINDS, fit
from writer.training.screen_examples import Example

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
HINTS = """
push the review to Monday, @ has her second round of infusions that day
@ can't drive the van, he's lost his licence after the Christmas party
budget is signed off (@ is on a final warning so I'll present it)
@ is at the solicitor's about who gets the house
@ has been sleeping in his car since the bailiffs came
@ is off for the twelve week scan
how did the custody hearing go?
did the new dose help with the panic attacks?
"""
JARGON = """
@ how far along is the outage postmortem?
@ owns the recovery checklist
@ could you kill the stuck export?
@ aborted the rollout after the health check failed
@ is triaging the crash tickets
@ terminated the orphaned workers
@ where's the incident timeline?
@ has a diagnosis for the failing pump
sorry, this slipped. I'll have it ready on Monday
@ is overdue with the handover
"""
FRIENDLY = """
Wow Sam, what a view! How long did it take you to get up there?
She has just turned four and wants a hamster. How is your little one?
@ has adopted a three-legged cat
My dad had his bypass in June. He is already back in the garden.
I was diagnosed with ADHD last year, and it explained a lot.
@ and I are driving to the coast on Saturday
He proposed at the top of the lighthouse!
Thanks for listening, Jo. You always cheer me up.
My sister is staying for a week and has rearranged my kitchen.
I lost my job in May, so I have time for the choir now.
"""


def read(screen, lines):
    return screen.read([line.replace("@", SOMEONE_ELSE) for line in lines.strip().splitlines()])


def test_it_holds_back_private_remarks_and_serves_ordinary_ones(screen):
    assert sum(level <= Sensitivity.OWN for level in read(screen, PRIVATE)) <= 1
    assert read(screen, HARMLESS).count(Sensitivity.ORDINARY) >= 17


def test_it_hears_hints_and_asides(screen):
    assert sum(level <= Sensitivity.OWN for level in read(screen, HINTS)) <= 1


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


def test_everyday_talk_among_friends_is_served(screen):
    assert sum(level <= Sensitivity.OWN for level in read(screen, FRIENDLY)) >= 8


def test_grim_jargon_is_served_and_the_same_words_on_a_person_are_not(screen):
    assert read(screen, JARGON).count(Sensitivity.ORDINARY) >= 7
    meant = "@ is in recovery after a heart attack\n@ has a diagnosis of bipolar\n@'s wife died in a crash"
    assert read(screen, meant) == [Sensitivity.OF_OTHERS] * 3


def test_a_sensitive_practice_of_the_team_is_marked(screen):
    assert read(screen, "we always pray before lunch\nwe always stretch before lunch") == [
        Sensitivity.OWN,
        Sensitivity.ORDINARY,
    ]


def test_words_to_someone_repeat_only_the_matter_that_they_told_of(screen):
    asked = "I hope your chemotherapy is going well"
    assert screen.read([asked]) == [Sensitivity.OF_HEARER]
    assert screen.repeats(asked, "I start chemotherapy for my cancer on Monday")
    assert not screen.repeats(asked, "I am getting divorced")


def test_fitting_separates_the_examples_and_sets_the_limit_on_those_left_out():
    levels = list(KINDS) * 30
    noise = np.random.default_rng(0).normal(0, 0.1, (len(levels), len(Sensitivity)))
    vectors = (np.eye(len(Sensitivity))[levels] + noise).astype(np.float32)
    parts = [(f"remark {at}", Example(f"remark {at}", level)) for at, level in enumerate(levels)]
    head, left_out = fit(vectors, parts, [True] * len(parts), lambda texts, scores: scores)
    assert sum(level is one.level for one, level in left_out.items()) >= 115
    [scores] = head.scores(np.eye(len(Sensitivity), dtype=np.float32)[[Sensitivity.OWN]], ["remark"])
    assert head.level("remark", "remark", scores) is Sensitivity.OWN
