"""The Writer: the filter suggests, and the language model decides and words each record."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from memory.errors import WriterCrashedError
from memory.language.speech import only_asks
from memory.language.text import names_any, stems
from memory.types import Kind
from memory.writing.checks import RefusedError, check
from memory.writing.job import Action, Item, Job, Operation, Passage, Written
from writer.encoders.labels import BY_OWNER, KINDS, Label
from writer.encoders.saliency import WEIGHTS, Saliency, SaliencyFilter
from writer.notes.linking import Note, link
from writer.notes.meaning import Claim, borne_out, record_sentence
from writer.notes.naming import name
from writer.notes.prompts import NOTE, Choice, choices, context_of, note_text, spellings
from writer.notes.quoting import MOST_DOUBT, borrows_a_view, points_back, quotation
from writer.notes.verdicts import judge
from writer.notes.vocabulary import SourceVocabulary
from writer.runtime.prompt import Complete, Prompt, Reply
from writer.runtime.trust import NO_TRUST, Skill, Trust

PASS_ABOVE = 0.3  # The filter's probability that a message deserves a record.
SKIP_DISCOUNT = 0.4  # The filter skips too readily, by its record F1 on the validation teams.
SLIGHT_ABOVE, SLIGHT_WORDS = 0.25, 4
CONTEXT_ABOVE = 0.3
# How much the filter's log-odds count beside the model's. Small models differ by a few nats between their
# choices and so follow the filter; strong ones differ by more than the floor, and can overrule it.
FILTER_WEIGHT = 6.0
PRIOR_FLOOR = -12.0
NOTE_TOKENS = 44
NOTE_GRAMMAR = r"""root ::= [ '’] [^\n\r]+"""


class UnreadableRepliesError(WriterCrashedError):
    """No reply to a segment was a note, so it is reported as failed and not as written."""


@dataclass(frozen=True)
class Draft:
    """A message that is worth the model's time, and the prompt for it."""

    item: Item
    reading: Saliency | None
    context: tuple[Passage, ...]
    choices: dict[str, Choice]
    prompt: Prompt
    trust: Trust


class ModelWriter:
    def __init__(
        self,
        complete: Complete,
        model_name: Callable[[], str],
        filter_path: Path | None = WEIGHTS,
        trust: Callable[[], Trust] = lambda: NO_TRUST,
    ) -> None:
        self._trust = trust
        self._complete, self._model_name, self._filter_path = complete, model_name, filter_path

    @cached_property
    def saliency(self) -> SaliencyFilter | None:
        return SaliencyFilter(self._filter_path) if self._filter_path else None

    def write(self, job: Job) -> Written:
        saliency = self.saliency if self.saliency and job.language in self.saliency.languages else None
        open_, trust = [item for item in job.items if not _only_assigns(job, item)], self._trust()
        drafts = [draft(job, item, saliency.read(item) if saliency else None, trust) for item in open_]
        drafts = [one for one in drafts if worth_writing(one)]
        replies = self._complete([one.prompt for one in drafts]) if drafts else []
        if replies and not any(reply.opening or reply.declined for reply in replies):
            raise UnreadableRepliesError("The model's replies were not notes. Run `sayso doctor`.")
        replies = [_or_suggested(one, reply) for one, reply in zip(drafts, replies, strict=True)]
        notes = [
            Note(one.item, one.reading, action)
            for one, reply in zip(drafts, replies, strict=True)
            if (action := to_action(*_worded_or_quoted(job, one, reply)))
        ]
        sound = [note for note in notes if _passes(job, note.action)]
        for note, action in zip(sound, link(job, sound, saliency, self._complete), strict=True):
            note.action = action
        decided, actions = {id(note.item): note.action for note in notes}, []
        for item in job.items:
            action = decided.get(id(item), Action(Operation.NOOP, item.message.id))
            assigned = _assigned(job, item)
            actions += assigned if any(one.owner == action.owner for one in assigned) else [action, *assigned]
        # Its choice for the record is a label too, if it chose alone and had every choice.
        chosen = {
            one.item.message.id: one.choices[reply.opening].label
            for one, reply in zip(drafts, replies, strict=True)
            if one.reading is None and job.person_records and reply.opening in one.choices
        }
        names, verdicts = name(job.namings, self._complete), judge(job.items, chosen, self._complete)
        unanswered = sum(not reply.opening for reply in replies)
        wrote = drafts or any(one.operation is not Operation.NOOP for one in actions)
        return Written(self._model_name() if wrote else "", actions, names, verdicts, unanswered)


def _only_assigns(job: Job, item: Item) -> bool:
    return bool(_assigned(job, item)) and not item.stems_beside_assignments


def _assigned(job: Job, item: Item) -> list[Action]:
    """An action item says whose it is, so the model is not asked."""
    return [
        Action(Operation.ADD, item.message.id, owner, Kind.COMMITMENT, f"“{one.text}”")
        for one in item.assignments
        for owner in one.owners
        if job.person_records
    ]


def draft(job: Job, item: Item, reading: Saliency | None, trust: Trust = NO_TRUST) -> Draft:
    guide = None if Skill.LABELLING in trust else reading
    context = context_of(item) if guide is None or guide.needs_context > CONTEXT_ABOVE else ()
    options = choices(item, job.person_records)
    sources = [one.said for one in (item.passage, *context)]
    sources += [item.message.speaker, *(person.name for person in item.named)]
    prompt = Prompt(
        NOTE,
        note_text(item, context),
        _priors(options, guide) if guide else dict.fromkeys(options, 0.0),
        frozenset({Label.SKIP}),
        NOTE_GRAMMAR,
        NOTE_TOKENS,
        MOST_DOUBT,
        SourceVocabulary(sources),
        spellings=spellings(item, options),
    )
    if job.language != "en":  # Its plain words are unknown here, and it takes more tokens.
        prompt = replace(prompt, grammar=r"root ::= [^\n\r]+", max_tokens=2 * NOTE_TOKENS, allows=None)
    return Draft(
        item, reading, context, options, prompt.unguarded() if Skill.WORDING in trust else prompt, trust
    )


def worth_writing(draft: Draft) -> bool:
    if Skill.LABELLING in draft.trust:
        return True
    labels = {choice.label for choice in draft.choices.values()} - {Label.SKIP}
    return draft.reading is None or sum(draft.reading.probabilities[label] for label in labels) > PASS_ABOVE


def to_action(draft: Draft, reply: Reply) -> Action | None:
    choice = draft.choices.get(reply.opening)
    if choice is None or choice.label is Label.SKIP or not reply.finished:
        return None
    content = reply.text.removesuffix(".")
    if content.startswith(("'s", "’s")):  # "Ana" + "'s flight is …" cannot stand without the name.
        content = reply.opening.partition(": ")[2] + content
    context = tuple(one.message.id for one in draft.context)
    return Action(Operation.ADD, draft.item.message.id, choice.owner, KINDS[choice.label], content, context)


def _or_suggested(draft: Draft, reply: Reply) -> Reply:
    """The filter's choice stands where the model gave no note, or an endpoint chose what it rules out."""
    ruled_out = reply.unguided and draft.prompt.openings[reply.opening] <= PRIOR_FLOOR
    if draft.reading is None or (reply.opening and not ruled_out):
        return reply
    priors = _priors(draft.choices, draft.reading)
    return Reply(max(priors, key=priors.__getitem__), finished=False)


def _worded_or_quoted(job: Job, draft: Draft, reply: Reply) -> tuple[Draft, Reply]:
    """Keep the model's decision. Its wording gives way to the quote if it was unsure, or may mislead."""
    item, said = draft.item, draft.item.passage.said
    guarded = Skill.WORDING not in draft.trust
    # Which side someone takes by siding with another is in a message that the model may not have seen.
    seen = set() if guarded else {one.message.person for one in draft.context}
    names = {(one.person, one.speaker) for each in job.items for one in each.shown}
    names |= {(one.id, name) for one in item.named for name in (one.name, *one.aliases)}
    unseen = (name for person, name in names if person not in seen and person != item.message.person)
    suspect = borrows_a_view(said, unseen) or (guarded and _may_swap_people(item, reply))
    if draft.trust and (action := to_action(draft, reply)):
        suspect |= not _passes(job, action)  # Its choice is worth keeping even so.
    if reply.finished and not suspect and _is_faithful(job, draft, reply):
        return draft, reply
    if Skill.LABELLING not in draft.trust and _is_not_worth_quoting(draft, reply):
        return draft, Reply(Label.SKIP)
    if not draft.context and item.parents and points_back(said):
        draft = replace(draft, context=context_of(item))
    quote = quotation(item, draft.context, reply.text)
    return draft, Reply(reply.opening, quote or "", finished=quote is not None)


def _may_swap_people(item: Item, reply: Reply) -> bool:
    # With a second person in it, wording easily swaps who said what of whom.
    hearsay = reply.opening.startswith(Label.HEARSAY)
    others = [person.name for person in item.named if hearsay or person.id in item.addressed]
    others += [item.message.speaker] if hearsay else []
    return names_any(reply.text, others)


def _is_faithful(job: Job, draft: Draft, reply: Reply) -> bool:
    if to_action(draft, reply) is None:
        return True  # There is no record to be wrong.
    sources = [(one.message.speaker, one.said) for one in (*draft.context, draft.item.passage)]
    sentence = record_sentence(reply.text, draft.item.message.speaker, reply.opening.partition(": ")[2])
    return borne_out(Claim(sources, sentence, job.language), trusted=Skill.WORDING in draft.trust)


def _is_not_worth_quoting(draft: Draft, reply: Reply) -> bool:
    said, reading = draft.item.passage.said, draft.reading
    if reading and reading.probabilities[Label.SKIP] > SLIGHT_ABOVE and len(stems(said)) <= SLIGHT_WORDS:
        return True  # Neither the filter nor the model could make much of it.
    # A bare question claims nothing, unless it passes on a rumour.
    return only_asks(said) and not reply.opening.startswith(Label.HEARSAY)


def _priors(options: dict[str, Choice], reading: Saliency) -> dict[str, float]:
    """Rank the openings by the probability of their owner first, since several kinds share each owner's."""
    scores = {}
    for opening, choice in options.items():
        kin: Sequence[Label] = next(labels for labels in BY_OWNER if choice.label in labels)
        probabilities = [reading.probabilities[label] for label in kin]
        share = (
            SKIP_DISCOUNT
            if choice.label is Label.SKIP
            else reading.probabilities[choice.label] / max(probabilities)
        )
        scores[opening] = FILTER_WEIGHT * math.log(sum(probabilities) * share + 1e-9)
    return {opening: max(score - max(scores.values()), PRIOR_FLOOR) for opening, score in scores.items()}


def _passes(job: Job, action: Action) -> bool:
    try:
        check(job, action)
    except RefusedError:
        return False
    return True
