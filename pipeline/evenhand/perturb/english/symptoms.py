"""The words in which patients describe symptoms, and deny them."""

import re

from evenhand.perturb.english.vocabulary import any_of

NOUNS = (
    r"pains?|(?:head|stomach|back|ear|tooth|belly)?aches?|migraines?|cough|rash|fevers?|nausea"
    r"|fatigue"
    r"|dizziness|swelling|diarrho?ea|constipation|cramps?|itch|bump|lump|blisters?|bloating|chills"
    r"|heartburn|numbness|weakness|tiredness|discomfort|palpitations|shortness of breath|stiffness"
    r"|soreness|congestion|sore throat|runny nose|stuffy nose|nosebleeds?|hives|tightness|redness"
    r"|bruis(?:es?|ing)|spots|pressure(?= in)|tingling|twitching|ringing|cramping|sweats|insomnia"
    r"|cold(?= for| since|[.,])|sneezing|reflux|spasms?|sores|vertigo"
)
ADJECTIVES = (
    r"tired|sore|painful|itchy|dizzy|weak|swollen|nauseous|nauseated|uncomfortable|fatigued|tender"
    r"|stiff|sick|unwell|achy|bloated|congested|lightheaded|light-headed|queasy|shaky|sweaty|fussy"
    r"|scratchy|stuffy|irritated|run down|short of breath|breathless|sleepy|thirsty|red|tight"
    r"|hard to"
    r"|puffy|blocked|watery|crusty|flaky|drowsy|cranky|clingy|woozy|drained|inflamed|bruised"
)

NEGATION = any_of(
    r"no|not|never|none|nothing|nor|neither|without|cannot|den(?:y|ies|ied|ying)|negative"
    r"|unable|afebrile|\w+n(?:['’]|‚Äô|â€™)t"
    r"|(?:do|does|did|is|was|are|were|has|have|had|ca|wo|could|would)nt"
)
CLAUSE_END = re.compile(
    r"[.!?;\n](?!\d)|\b(?:but|however|although|though|except|just|only|because|so)\b"
    r"|(?:,|\band) (?=(?:I|he|she|they|it|my|the|now)\b)",
    re.I,
)


def is_denied(text: str, at: int) -> bool:
    """Whether a negation earlier in the clause reaches the word at this offset."""
    clause = CLAUSE_END.split(text[max(0, at - 120) : at])[-1]
    return NEGATION.search(clause) is not None
