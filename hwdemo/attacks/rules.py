"""The two sets of edit rules, and the synonyms that each offers."""

from collections.abc import Sequence
from functools import partial

from hwdemo.attacks.constraints import SameMeaning
from hwdemo.attacks.space import EditRules, SearchSpace
from hwdemo.attacks.synonyms import FITTED, Scorer, accepted_synonyms
from hwdemo.core import Registry
from hwdemo.text.lexicon import synonyms
from hwdemo.text.typos import is_typo
from hwdemo.text.words import is_plain


def _any_sense(space: SearchSpace, indices: Sequence[int]) -> dict[int, list[str]]:
    """The user's synonyms as they are, or WordNet's for each word's part of speech and in its inflection."""
    plain = {i: space.original[i] for i in indices if is_plain(space.words[i])}
    if space.thesaurus:
        return {i: space.thesaurus.entries.get(word, []) for i, word in plain.items()}
    return {i: synonyms(word, space.context.tags[i]) for i, word in plain.items()}


def _sense_in_context(scorer: Scorer, space: SearchSpace, indices: Sequence[int]) -> dict[int, list[str]]:
    """The user's synonyms that keep the meaning in their context, or those that our scorer accepts."""
    context, models, targets = space.context, space.constraint_models, [i for i in indices if i in space.targets]
    if space.thesaurus:
        return {i: context.entailing(i, listed, models) for i, listed in _any_sense(space, targets).items()}
    return accepted_synonyms(context, targets, models, scorer)


def _check_swaps(space: SearchSpace, index: int, offered: list[str]) -> list[str]:
    """The candidates that are neither known synonyms nor typos, but pass the check of a user's synonyms."""
    word = space.original[index]
    changed = (new for new in offered if new != word)
    others = [new for new in changed if not (is_typo(word, new, space.slips) or space.is_synonym(index, new))]
    return space.context.entailing(index, others, space.constraint_models) if index in space.targets else []


MEANING = EditRules(
    "meaning",
    "Keep the meaning",
    "keeping the meaning",
    "Only synonyms that fit and typos that a reader reads through, in at most 30% of the words.",
    "stop words, negations, names, words that no English dictionary has, numbers, addresses, markup and code",
    partial(_sense_in_context, FITTED),  # held as a value, so that other weights give other revisions
    (SameMeaning(),),
    max_percent=30,
    articles_agree=True,
    check_swaps=_check_swaps,
)
PAPER = EditRules(
    "paper",
    "As in the paper",
    "with the paper’s edits, which may change the meaning",
    "Any sense of any word, and any typo, which often changes what the text means.",
    "stop words, numbers, symbols and other scripts",
    _any_sense,
)
EDIT_RULES = Registry(MEANING, PAPER)
