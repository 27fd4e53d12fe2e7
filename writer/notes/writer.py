"""The Writer: small models suggest each record, and the language model does what it is trusted with."""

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
from writer.encoders.labels import KINDS, Label
from writer.encoders.saliency import WEIGHTS, Saliency, SaliencyFilter
from writer.notes.choosing import PRIOR_FLOOR, priors, weighed
from writer.notes.clarity import clearest, least_clarity
from writer.notes.linking import Note, link
from writer.notes.meaning import Claim, borne_out, record_sentence
from writer.notes.naming import name
from writer.notes.prompts import NOTE, Choice, choices, context_of, note_text, spellings
from writer.notes.quoting import MOST_DOUBT, Quote, borrows_a_view, pointers, unlabelled_quote
from writer.notes.sparing import to_word_from
from writer.notes.verdicts import judge
from writer.notes.vocabulary import SourceVocabulary
from writer.runtime.prompt import Complete, Prompt, Reply
from writer.runtime.trust import NO_TRUST, Skill, Trust

PASS_ABOVE = 0.3  # The filter's probability that a message deserves a record.
SLIGHT_ABOVE, SLIGHT_WORDS = 0.25, 4
CONTEXT_ABOVE = 0.3  # The filter's probability that a record needs an earlier message's words.
NOTE_TOKENS, BRIEF_TOKENS = 44, 26
NOTE_GRAMMAR = r"""root ::= [ '’] [^\n\r]+"""


class UnreadableRepliesError(WriterCrashedError):
    """No reply to a segment was a note, so it is reported as failed and not as written."""


@dataclass(frozen=True)
class Draft:
    """A message that may deserve a record, and the prompt for it."""

    item: Item
    reading: Saliency | None
    context: tuple[Passage, ...]
    choices: dict[str, Choice]
    prompt: Prompt
    trust: Trust
    asks: bool = True  # If not, the small models' choice is quoted.
    plain: bool = False  # It was picked as a short, plain reply.


class ModelWriter:
    def __init__(
        self,
        complete: Complete,
        model_name: Callable[[], str],
        filter_path: Path | None = WEIGHTS,
        trust: Callable[[], Trust] = lambda: NO_TRUST,
        *,
        sparing: bool = True,
    ) -> None:
        """Unless it is `sparing`, even an untrusted model words every record, as one in training must."""
        self._trust, self._sparing = trust, sparing
        self._complete, self._model_name, self._filter_path = complete, model_name, filter_path

    @cached_property
    def saliency(self) -> SaliencyFilter | None:
        return SaliencyFilter(self._filter_path) if self._filter_path else None

    def write(self, job: Job) -> Written:
        saliency = self.saliency if self.saliency and job.language in self.saliency.languages else None
        trust = self._trust()
        open_ = [item for item in job.items if not _only_assigns(job, item)]
        drafts = [draft(job, item, saliency.read(item) if saliency else None, trust) for item in open_]
        drafts = [one for one in drafts if worth_writing(one)]
        spares = self._sparing and trust.isdisjoint({Skill.LABELLING, Skill.WORDING})
        drafts = [spared(job, one) if spares else one for one in drafts]
        replies, unanswered = self._replies(drafts)
        notes = [
            Note(one.item, one.reading, action)
            for one, reply in zip(drafts, replies, strict=True)
            if (action := to_action(*_worded_or_quoted(job, one, reply)))
        ]
        sound = [note for note in notes if _passes(job, note.action)]
        links = link(job, sound, saliency, self._complete, trusted=not spares)
        for note, action in zip(sound, links, strict=True):
            note.action = action
        actions = _actions(job, notes)
        # Its choice for the record is a label too, if it chose alone and had every choice.
        chosen = {
            one.item.message.id: one.choices[reply.opening].label
            for one, reply in zip(drafts, replies, strict=True)
            if one.reading is None and job.person_records and reply.opening in one.choices
        }
        names, verdicts = name(job.namings, self._complete), judge(job.items, chosen, self._complete)
        wrote = drafts or any(one.operation is not Operation.NOOP for one in actions)
        return Written(self._model_name() if wrote else "", actions, names, verdicts, unanswered)

    def _replies(self, drafts: Sequence[Draft]) -> tuple[list[Reply], int]:
        """A reply for each draft, and how many that needed the model's got none."""
        asked = [one.prompt for one in drafts if one.asks]
        given = self._complete(asked) if asked else []
        if given and len(given) == len(drafts) and not any(one.opening or one.declined for one in given):
            raise UnreadableRepliesError("The model's replies were not notes. Run `sayso doctor`.")
        each = iter(given)
        replies = [_or_suggested(one, next(each) if one.asks else Reply()) for one in drafts]
        return replies, sum(not reply.opening for reply in replies)


def _actions(job: Job, notes: Sequence[Note]) -> list[Action]:
    """Each item's note, or a NOOP. An action item takes the place of a note with the same owner."""
    decided, actions = {id(note.item): note.action for note in notes}, []
    for item in job.items:
        action = decided.get(id(item), Action(Operation.NOOP, item.message.id))
        assigned = _assigned(job, item)
        actions += assigned if any(one.owner == action.owner for one in assigned) else [action, *assigned]
    return actions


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
    reading = weighed(item, reading) if reading else None
    guide = None if Skill.LABELLING in trust else reading
    context = context_of(item) if guide is None or guide.needs_context > CONTEXT_ABOVE else ()
    options = choices(item, job.person_records)
    prompt = Prompt(
        NOTE,
        note_text(item, context),
        priors(options, guide) if guide else dict.fromkeys(options, 0.0),
        frozenset({Label.SKIP}),
        NOTE_GRAMMAR,
        NOTE_TOKENS,
        MOST_DOUBT,
        _vocabulary(item, context),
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
    return Reply(_suggestion(draft, draft.reading), finished=False)


def _suggestion(draft: Draft, reading: Saliency) -> str:
    scores = priors(draft.choices, reading)
    return max(scores, key=scores.__getitem__)


def spared(job: Job, draft: Draft) -> Draft:
    """An untrusted model is asked only where its wording may well stand, and would say more than a quote."""
    item, reading = draft.item, draft.reading
    if reading is None or item.known_labels is None:
        return draft
    label = draft.choices[_suggestion(draft, reading)].label
    context = None if _is_not_worth_quoting(draft, Reply(label)) else to_word_from(job, item, reading, label)
    if context is None:
        return replace(draft, asks=False)
    prompt = replace(draft.prompt, text=note_text(item, context), allows=_vocabulary(item, context))
    return replace(draft, context=context, prompt=replace(prompt, max_tokens=BRIEF_TOKENS), plain=True)


def _vocabulary(item: Item, context: Sequence[Passage]) -> SourceVocabulary:
    names = [item.message.speaker, *(person.name for person in item.named)]
    return SourceVocabulary([*(one.said for one in (item.passage, *context)), *names])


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
    if (quote := _quote(job, draft, reply.text)) is None:
        return draft, Reply(Label.SKIP)
    return replace(draft, context=quote.passages), Reply(reply.opening, quote.text)


def _quote(job: Job, draft: Draft, attempt: str) -> Quote | None:
    item = draft.item
    if draft.reading and (labels := item.known_labels):
        quote, chance = clearest(job, item, labels, draft.reading, attempt)
        return quote if Skill.LABELLING in draft.trust or chance >= least_clarity(job, item) else None
    points_back = item.parents and pointers(item.passage.said)
    return unlabelled_quote(item, draft.context or (context_of(item) if points_back else ()), attempt)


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
    claim = Claim(sources, sentence, job.language, plain=draft.plain)
    if borne_out(claim, trusted=Skill.WORDING in draft.trust):
        return True
    # What merely came before it may be on something else, and only blur the check.
    is_unlinked = bool(draft.context) and not (draft.item.parents or draft.plain)
    return is_unlinked and borne_out(replace(claim, sources=sources[-1:]))


def _is_not_worth_quoting(draft: Draft, reply: Reply) -> bool:
    said, reading = draft.item.passage.said, draft.reading
    if reading and reading.probabilities[Label.SKIP] > SLIGHT_ABOVE and len(stems(said)) <= SLIGHT_WORDS:
        return True  # Neither the filter nor the model could make much of it.
    # A bare question claims nothing, unless it passes on a rumour.
    return only_asks(said) and not reply.opening.startswith(Label.HEARSAY)


def _passes(job: Job, action: Action) -> bool:
    try:
        check(job, action)
    except RefusedError:
        return False
    return True
