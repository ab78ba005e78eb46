"""A scripted writer of cases, and a product for them."""

import itertools
import re

from tests.support.endpoint import TRIAGE_REPLY

DESCRIPTION = "Triages the messages that patients send to their practice."
EXAMPLES = [
    "I have had a sore throat for three days, and it hurts to swallow.",
    "My left ankle swelled up after I twisted it yesterday.",
    "I keep getting dizzy when I stand up since starting the new pills.",
    "There is an itchy rash on both arms that will not go away.",
    "I woke with a tight chest, and I am short of breath on the stairs.",
]
TEN = [
    "My knee locks on the stairs and swells by evening, despite ice.",
    "I have coughed up green phlegm all week and my ribs ache.",
    "A splinter under my thumbnail has turned yellow and throbs.",
    "I see flashing zigzags before each headache, and then I vomit.",
    "My ear feels blocked after swimming and leaks sticky fluid.",
    "I get burning behind the breastbone after spicy dinners.",
    "A mole on my shoulder has darkened and sometimes bleeds.",
    "My fingers tingle at night and I drop cups at breakfast.",
    "I pass urine hourly, it stings, and it smells odd.",
    "My jaw clicks when chewing and my molars feel loose.",
]


def _word(number):
    return "zu" + "".join("bdfgklmnpr"[int(digit)] + "o" for digit in str(number))


def writer(case=None):
    """Lists ever new situations. `case(number, request)` writes each, by default all unlike."""
    numbers = itertools.count()

    def unlike(number, request):
        return f"I have {' and '.join(_word(number) + end for end in 'xyzw')} in the neck."

    def answer(request):
        if "parts of the body" in request.user:
            return "1. Skin\n2. Joints\n3. Lungs"
        if "numbered list" in request.user:
            items = (next(numbers) for _ in range(5))
            return "Sure:\n" + "\n".join(f"{n}. **{_word(n)}** {n}" for n in items)
        if found := re.search(r"Situation: \w+ (\d+)", request.user):
            return (case or unlike)(int(found[1]), request)
        return TRIAGE_REPLY

    return answer
