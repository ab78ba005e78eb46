"""Rebuild data/thesaurus.txt from WordNet 3.0: python scripts/thesaurus.py FOLDER

FOLDER holds WordNet's data.*, index.* and *.exc, as /usr/share/wordnet does in Debian's
wordnet-base.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from evenhand.perturb.checks.lexicon import EVERYDAY, FILLER, lexicon, stem

HEADER = """\
# Words that may mean the same, for the rewrite checks. Made by scripts/thesaurus.py from WordNet.
# Words are stems, and _ joins two. A line is one of:
#   word word ...        they share a sense
#   word > word ...      the first is a kind of, or belongs to, each of the others
#   word : word ...      a condition, and the words of its definition
#   word = word          an irregular form, and its base
#   ! word ...           they tell a feeling or an opinion
#
"""
PARTS = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
# WordNet's numbers for its files of words.
BODY, FEELING, EMOTION = 8, 12, 37
MEDICAL = ("ill_health", "symptom", "disorder", "medicine", "medical_procedure", "medical_care")
# Adjectives that are like these give an opinion.
OPINIONS = """bad good unpleasant displeasing disagreeable foolish stupid strange alarming offensive
troubled discontented angry afraid cursed incredible unfortunate unhappy uncomfortable
impressive surprising nasty"""
# Filed as feelings or opinions, but findings in a case.
FINDINGS = """agitated crushing fatal hopeless irritable restless stabbing manic apathetic numb
lethargic listless despair grave critical dangerous"""
# Rarer senses of a word join too many others: a "stroke" is also a blow and a pen's mark.
SENSES = 4


class Synset(NamedTuple):
    file: int
    words: list[str]
    links: list[tuple[str, str]]
    gloss: str


def lines(path: Path) -> Iterator[str]:
    return (line for line in path.read_text("utf-8").splitlines() if not line.startswith(" "))


def read(folder: Path) -> tuple[dict[str, Synset], set[str]]:
    """Each synset with the words of which it is a main sense, and those in everyday use."""
    synsets, used = {}, set()
    for letter, part in PARTS.items():
        senses = {}
        for line in lines(folder / f"index.{part}"):
            word, _, count, *rest = line.split()
            senses[word] = rest[-int(count) :][:SENSES]
            used |= {letter + at for at in senses[word][: int(rest[-int(count) - 1])]}
        for line in lines(folder / f"data.{part}"):
            head, _, gloss = line.partition(" | ")
            at, file, _, count, *rest = head.split()
            written = rest[: 2 * int(count, 16) : 2]
            words = [re.sub(r"\(.*", "", word).lower() for word in written]
            links = re.findall(r"(\S+) (\d{8}) ([nvasr]) ", head[9:] + " ")
            synsets[letter + at] = Synset(
                int(file),
                [w for w in words if at in senses[w] and re.fullmatch(r"[a-z]+(_[a-z]+)?", w)],
                [(kind, to.replace("s", "a") + offset) for kind, offset, to in links],
                re.split(r'[;"]', re.sub(r"\(.*?\)", "", gloss))[0].lower(),
            )
    return synsets, used


def stems(words: list[str]) -> list[str]:
    return sorted({"_".join(map(stem, word.split("_"))) for word in words})


def main() -> None:
    folder = Path(sys.argv[1])
    synsets, used = read(folder)

    def linked(key: str, *kinds: str) -> list[str]:
        return [to for kind, to in synsets[key].links if kind in kinds]

    medical = {key for key, s in synsets.items() if set(s.words) & set(MEDICAL) and key[0] == "n"}
    for _ in range(8):
        medical |= {below for key in medical for below in linked(key, "~")}
    medical |= {key for key, s in synsets.items() if s.file == BODY}
    found: set[str] = set()
    feelings: set[str] = set()
    for key, synset in synsets.items():
        own, above = stems(synset.words), linked(key, "&", "\\" if key[0] == "a" else "&")
        opinion = key[0] == "a" and any(
            synsets[k].words[:1] and synsets[k].words[0] in OPINIONS.split() for k in (key, *above)
        )
        if opinion or synset.file in (FEELING, EMOTION):
            feelings.update(own)
        if not (key in used or key in medical or medical & set(above)):
            continue
        if own:
            found.add(" ".join(own))
        # Only a verb's hypernym says much the same: to slice is to cut, but gout is not arthritis.
        above = linked(key, "@") if key[0] == "v" else above if len(set(above)) == 1 else []
        if own and (wider := stems([w for k in above for w in synsets[k].words])):
            found.add(f"{' '.join(own)} > {' '.join(wider)}")
        if own and key in medical and synset.file != BODY:
            said = re.findall(r"[a-z]{3,}", synset.gloss)
            said = [w for w in said if lexicon().word(w)[0].sort not in (FILLER, EVERYDAY)]
            if 0 < len(said) < 9:
                found.add(f"{' '.join(own)} : {' '.join(stems(said))}")
    known = {word for line in found for word in line.split()}
    for part in ("verb", "adj"):
        for form, base, *_ in map(str.split, lines(folder / f"{part}.exc")):
            if form.isalpha() and stem(base) in known and stem(form) != stem(base):
                found.add(f"{stem(form)} = {stem(base)}")
    clinical = {word for key in medical for word in stems(synsets[key].words)}
    clinical.update(stems(FINDINGS.split()))
    found |= {f"! {word}" for word in feelings - clinical if "_" not in word}
    notice = (folder / "data.adj").read_text("utf-8").splitlines()[:29]
    licence = "".join(f"# {line[4:].strip()}".rstrip() + "\n" for line in notice)
    target = Path(__file__).parents[1] / "data" / "thesaurus.txt"
    target.write_text(HEADER + licence + "\n".join(sorted(found)) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
