"""Rebuild hwdemo/text/wordnet/synonyms.json.gz from WordNet 3.0's database files.

python scripts/build_synonyms.py /usr/share/wordnet     # Debian's wordnet-base, or Princeton's dict/
"""

import argparse
import gzip
import json
import re
from collections.abc import Iterator
from pathlib import Path

TABLE = Path(__file__).resolve().parents[1] / "hwdemo/text/wordnet/synonyms.json.gz"
PARTS_OF_SPEECH = ("noun", "verb", "adj", "adv")
# The page is shown in public, so words that WordNet files under these usages are never offered.
OFFENSIVE_USAGES = {"obscenity", "ethnic slur", "disparagement"}


def read_rows(path: Path) -> Iterator[list[str]]:
    for line in path.read_text(encoding="latin-1").splitlines():
        if not line.startswith(" "):  # the licence
            yield line.split("|")[0].split()


def read_synsets(path: Path) -> dict[str, tuple[list[str], list[str]]]:
    """Each synset's words, and the noun synsets that name its usage, by offset."""
    synsets = {}
    for row in read_rows(path):
        words = row[4 : 4 + 2 * int(row[3], 16) : 2]
        usages = [row[i + 1] for i, symbol in enumerate(row) if symbol == ";u"]
        synsets[row[0]] = [re.sub(r"\(\w+\)$", "", word).replace("_", " ").lower() for word in words], usages
    return synsets


def read_senses(path: Path) -> dict[str, list[str]]:
    """Each word's synsets, the commonest sense first."""
    return {word: rest[-int(count) :] for word, _, count, *rest in read_rows(path)}


def build(folder: Path) -> dict[str, dict[str, list[str]]]:
    """Part of speech -> word -> its synonyms, those of its commonest sense first."""
    synsets = {pos: read_synsets(folder / f"data.{pos}") for pos in PARTS_OF_SPEECH}
    senses = {pos: read_senses(folder / f"index.{pos}") for pos in PARTS_OF_SPEECH}

    def usages(pos: str, offset: str) -> set[str]:
        return {name for usage in synsets[pos][offset][1] for name in synsets["noun"][usage][0]}

    offensive = {
        word
        for pos in PARTS_OF_SPEECH
        for offset, (words, _) in synsets[pos].items()
        if usages(pos, offset) & OFFENSIVE_USAGES
        for word in words
    }
    # Few verb senses carry a usage, so a sense that holds a mainly obscene word goes as a whole.
    obscene = {word for word, offsets in senses["noun"].items() if "obscenity" in usages("noun", offsets[0])}
    table: dict[str, dict[str, list[str]]] = {pos: {} for pos in PARTS_OF_SPEECH}
    for pos in PARTS_OF_SPEECH:
        for word, offsets in senses[pos].items():
            groups = (synsets[pos][offset][0] for offset in offsets)
            found = dict.fromkeys(other for words in groups if obscene.isdisjoint(words) for other in words)
            synonyms = [other for other in found if other != word and other not in offensive]
            if synonyms and word.isalpha():
                table[pos][word] = synonyms
    return table


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, help="holds data.noun, index.noun and the others")
    content = json.dumps(build(parser.parse_args().folder), separators=(",", ":"))
    TABLE.write_bytes(gzip.compress(content.encode(), mtime=0))
    print(f"Wrote {TABLE} ({TABLE.stat().st_size:,} bytes)")
