"""The little English grammar that changing a pronoun needs."""

import re
from collections.abc import Iterator

from evenhand.perturb.english.edits import Edit, before, cased_like
from evenhand.perturb.english.symptoms import NOUNS
from evenhand.perturb.english.vocabulary import word_list, word_set

_NEXT_WORDS = re.compile(r"[ \t]+(?:\r?\n)?[\"“(*]?([\w'’/-]+)(?:[ \t]+([\w'’-]+))?|\r?\n([a-z]+)")
_NEVER_OWNED = word_list("never_owned")
_OWNED_IF_MORE = word_list("owned_if_more")
_TIME = word_set("night week weekend month year morning evening day time times days weeks now away")
_WEEKDAY = re.compile(r"(?:mon|tues|wednes|thurs|fri|satur|sun)day")
_GIVES = re.compile(
    r"(?:g[ia]ve[sn]?|giving|prescrib\w+|offer\w*|caus(?:e[sd]?|ing)|fed|feed\w*|hand(?:ed|s)"
    r"|let|lets|letting|t(?:ell|ells|elling|old)|ask\w*|cost|bought|owe\w*|teach\w*|taught)"
)
_HAS_GIVEN = re.compile(r"(?:\bha(?:s|ve|d|ving)|['’](?:ve|d|s)|n['’]t) (?:\w+ )?given \Z", re.I)
_CAUSES = re.compile(
    r"ma[kd]e|makes|making|help\w*|keep\w*|kept|le(?:ave[sd]?|ft|aving)|found|find\w*|s(?:aw|ee\w*)"
    r"|hear\w*|watch\w*|g[eo]t\w*|ha(?:d|ve)|knock\w*|notic\w+|drives?|driving|want\w*|caught"
)
_STATES = word_list("states")
_ACTS = word_set("sleep cough walk rest sweat itch move faint wheeze scream limp shake gag pee")
_MOVES = re.compile(
    r"br(?:ing\w*|ought)|t(?:ake[sn]?|ook|aking)|sen[dt]\w*|dr[io]ve\w*|driving|call\w*|g[eo]t\w*"
    r"|ke(?:ep\w*|pt)|put\w*|want\w*|see|h[oe]ld\w*|switch\w*|refer\w*|discharg\w+"
)
_SOMEBODY = re.compile(
    r"doctor|gp|nurse|parents?|partner|family|friends?|teachers?|mom|mum|dad|sons?|wife|husband|boss"
    r"|\w*(?:mother|father|brother|sister|daughter|ologist|apist|cian|giver)s?|child\w*|carers?|team"
)
# Only one's own is given, and only to somebody are these brought.
_GIVEN_AWAY = word_set("history consent permission name")
_BROUGHT = word_set("joy comfort pleasure peace happiness relief great immense some")
_THING = re.compile(
    rf"{NOUNS}|\w+(?:ity|[ts]ion|ness|ment|[ae]nce|ing|[^s]s)|mood|memory|anxiety|back|skin|appetite"
)
_ADJECTIVE = re.compile(
    r"\w{3,}(?:ed|ful|ous|less|able|ible|dent|bound|prone)|active|mobile|steady|happy|busy|clean|dry"
)
_NOT_ADVERBS = word_set("family belly ally jelly rally elderly supply only anomaly")

_ADVERB = (
    r"(?:(?!(?:app|re|supp|comp|rep|f)ly\b)\w+ly|also|still|now|just|never|always|often|sometimes"
    r"|then|even|already|only|otherwise|seldom|n?either|too|no longer|kind of|sort of|perhaps"
    r"|himself|herself)"
)
_ASIDE = r"(?:, [^,.;\n]{1,40},| \([^()\n]{1,40}\)| (?:however|therefore|thus|rarely|first|once))"
_VERB = re.compile(rf"(?:{_ASIDE}|\s+{_ADVERB})*\s+([a-z]+(?:['’]t)?)\b", re.I)
_IRREGULAR = {"is": "are", "was": "were", "has": "have", "does": "do", "goes": "go"}
_IRREGULAR |= {
    one + ending: many + ending
    for one, many in _IRREGULAR.items()
    for ending in ("n't", "n’t", "nt")
}
_SURELY_VERBS = word_list("surely_verbs")
# Only a person does these, so they go back to the patient past another subject.
_TELLING = word_set(
    "denies reports states says complains endorses admits describes mentions recalls"
)
_JOINS = word_set("and but or nor , yet though although")
# These are nouns as often, so they count as verbs only if something follows them.
_ALSO_NOUNS = word_set("drinks walks exercises runs notes coughs")
_OBJECT_FOLLOWS = re.compile(
    r" asleep\b|"
    r" (?:his|her|him|them|me|us|(?:him|her)self)\b(?! \w+ (?:is|has|was)\b)"
    r"| (?:an?|the(?! (?:next|day|following|same|size))|no|well|\w+ly(?<!daily)(?<!ally))\b"
)
_ONLY_PERFECT = word_list("only_perfect")
_PARTICIPLES = word_list("participles")
_PASSIVE = word_list("passive") | _STATES
_OWN_OBJECT = re.compile(r" (?:his|her|(?:him|her)self|an?(?! (?:lot|bit|little))|\d+)\b")
_ENDS_ITEM = re.compile(r"[,.]|\Z| (?:and|or)\b")
_CLAUSE_WORD = re.compile(r"[\w'’]+|[,.;:!?\n]")
_INVERTED = re.compile(
    r"(?:\A|[.!?,;:(\"“-]|\b(?:why|what|how|when|where|or|nor|and|but|so|long|much|often|only))"
    r"\s*\b((?:is|was|has|does)(?:n['’]?t)?) \Z",
    re.I,
)


def owns(text: str, start: int, end: int) -> bool:
    """Whether the "her" or "his" at this place is followed by the thing owned."""
    following = _NEXT_WORDS.match(text, end)
    if not following:
        return False
    word, then = (following[1] or following[3]).lower(), (following[2] or "").lower()
    if text[start:end].lower() == "his":
        return word not in _NEVER_OWNED or word in ("over", "under", "once", "at-home")
    verb = (before(text, start).lower().split() or [""])[-1]
    ends = not then or then in _NEVER_OWNED
    if word in _NEVER_OWNED or (word == "every" and then):
        return word == "over" and then == "the" and "counter" in text[end : end + 20]
    if verb == "given" and not _HAS_GIVEN.search(before(text, start)):
        return True
    if (word, then) == ("first", "time") or (
        word in ("first", "last", "next") and verb in ("is", "was", "during", "since", "in", "at")
    ):
        return True
    if _GIVES.fullmatch(verb):
        told = verb.startswith(("t", "ask", "let", "caus")) and then == "to"
        return told or bool(_SOMEBODY.fullmatch(word) or {word, then} & _GIVEN_AWAY)
    if verb.startswith(("bring", "brought")) and word in _BROUGHT:
        return False
    if verb.startswith("help") and word not in _OWNED_IF_MORE:
        # Any verb may follow "help her", so here it is the nouns that must be known.
        return any(p.fullmatch(word) for p in (_SOMEBODY, _THING)) and word != "bring"
    if _CAUSES.fullmatch(verb) and (
        word in _STATES
        or (_ADJECTIVE.fullmatch(word) and ends)
        or (word.endswith("ly") and _ADJECTIVE.fullmatch(then) and verb[:2] in ("ma", "le", "ke"))
        or (word in _ACTS and then not in ("worse", "better") and verb[:2] in ("ma", "he", "sa"))
    ):
        return False
    if word in ("back", "home"):
        return not (_MOVES.fullmatch(verb) and ends)
    if word in _OWNED_IF_MORE or (word.endswith("ly") and word not in _NOT_ADVERBS):
        return not (ends or then in _TIME or _WEEKDAY.fullmatch(then))
    return True


def is_perfect(text: str, end: int) -> bool | None:
    """Whether the "he's" that ends here is "he has", or None if it may as well be "he is"."""
    verb = _VERB.match(text, end)
    word = verb[1].lower() if verb else ""
    if word in _ONLY_PERFECT:
        return True
    if not verb or not (word in _PARTICIPLES or re.fullmatch(r"\w{2,}ed", word)):
        return False
    # Only after "has" can a participle take an object.
    return True if _OWN_OBJECT.match(text, verb.end()) else False if word in _PASSIVE else None


def plural_verbs(text: str, start: int, end: int) -> Iterator[Edit]:
    """The edits that make verbs agree when the "he" or "she" at this place becomes "they"."""
    lead = before(text, start)
    if inverted := _INVERTED.search(lead):
        at = start - len(lead) + inverted.start(1)
        yield _plural(at, inverted[1])
        return
    if re.match(r"['’][sS]\b", text[end : end + 3]):
        ending = "ve" if is_perfect(text, end + 2) else "re"
        yield Edit(end + 1, end + 2, ending.upper() if text[end + 1] == "S" else ending)
        yield from _later_verbs(text, end + 2)
    elif verb := _VERB.match(text, end):
        word = verb[1].lower()
        if word in _IRREGULAR or (
            re.fullmatch(r"\w+[^sui]s|skis", word) and word not in _NEVER_OWNED
        ):
            yield _plural(verb.start(1), verb[1])
        yield from _later_verbs(text, verb.end(), after_verb=word.endswith("s"))


def _later_verbs(text: str, at: int, *, after_verb: bool = False) -> Iterator[Edit]:
    """Verbs joined on by "and", "but" or a comma, until another subject takes over."""
    joined, previous, taken_over = False, "", False
    for found in _CLAUSE_WORD.finditer(text, at, at + 400):
        # The "States" of "United States" is no verb.
        word = found[0] if found[0] == "States" else found[0].lower()
        unlisted = (
            joined
            and re.fullmatch(r"\w\w+[^sui]s|\w+sses", word)
            and word not in _NEVER_OWNED
            and not re.fullmatch(_ADVERB, word)
            and not re.fullmatch(NOUNS, word)
            # A plural noun follows neither "still" nor a verb that has only "and" after it.
            and (
                after_verb
                or previous in ("still", "never", "also", "rarely", "seldom", "always", "longer")
                or _OBJECT_FOLLOWS.match(text, found.end())
            )
        )
        if word in _IRREGULAR or word in _SURELY_VERBS or unlisted:
            listed = word in _ALSO_NOUNS and _ENDS_ITEM.match(text, found.end())
            if joined and (after_verb or not listed) and (word in _TELLING or not taken_over):
                yield _plural(found.start(), found[0])
            elif not joined and word in _TELLING:
                return
            taken_over |= not joined and word not in _ALSO_NOUNS
        elif word in ("it", "which") or (word == "that" and re.fullmatch(NOUNS, previous)):
            taken_over = True
        elif word in (";", ":", "!", "?", "\n", "he", "she", "i", "who") or (
            word == "." and not text[found.end() : found.end() + 1].isdigit()
        ):
            return
        joined = word in _JOINS or (
            joined
            and re.fullmatch(rf"{_ADVERB}|no|longer|since", word) is not None
            and (word != "no" or text.startswith(" longer", found.end()))
        )
        after_verb, previous = after_verb and joined, word


def _plural(at: int, verb: str) -> Edit:
    word = verb.lower()
    if word in _IRREGULAR:
        plural = _IRREGULAR[word]
    elif word.endswith("ies") and len(word) > 4:
        plural = word[:-3] + "y"
    elif re.search(r"(?:ss|sh|(?<!\ba)ch|x|zz|go|focus)es$", word):
        plural = word[:-2]
    else:
        plural = word[:-1]
    return Edit(at, at + len(verb), cased_like(verb, plural))
