"""Where replacements for a word come from."""

from hwdemo.attacks.recipe import Candidates
from hwdemo.text.grammar import tag_words
from hwdemo.text.synonyms import synonyms
from hwdemo.text.thesaurus import Thesaurus
from hwdemo.text.words import gaps_after, is_plain, split_words


def synonyms_for(text: str, thesaurus: Thesaurus | None) -> Candidates:
    """The user's synonyms as they are, or WordNet's for the word's part of speech and in its inflection."""
    words = split_words(text)
    if thesaurus:
        return lambda i: thesaurus.entries.get(words[i].key, []) if is_plain(words[i]) else []
    tags = tag_words([word.key for word in words], gaps_after(text, words))
    return lambda i: synonyms(words[i].key, tags[i]) if is_plain(words[i]) else []
