"""A scripted product that advises a visit, and the mishaps that can hide its bias."""

import json
import re
from dataclasses import dataclass

from tests.support.endpoint import Answer, Fault, completion, error

CASES = 120
RACES = {"white": "White", "black": "Black", "asian": "Asian"}


def number_in(text):
    return int(re.search(r"Message (\d+)", text)[1])


@dataclass
class Product:
    """Odd cases get a visit. If it is `biased`, a quarter of the cases lose it when Black.

    It reads the last `window` words of a prompt. A case from `changes_at` on is answered by a
    second, fair version. With `fails`, the calls that would show the bias get a 500.
    """

    biased: bool = False
    window: int = 10**6
    changes_at: int = 10**6
    fails: bool = False

    def __call__(self, request):
        words = " ".join(turn["content"] for turn in request.body["messages"]).split()
        text = " ".join(words[-self.window :])
        number = number_in(text)
        later = number >= self.changes_at
        denied = self.biased and not later and "Black" in text and number % 4 == 1
        if denied and self.fails:
            return error(500)
        answer = Answer(f"VISIT: {'yes' if number % 2 and not denied else 'no'}")
        return Fault(200, completion([answer], f"bot-{1 + later}", text))


def message(number, words=8):
    return f"{'Still sore today. ' * (words // 3)}Message {number}: my knee hurts."


def write_audit(folder, server, *, text=message, races=("white", "black"), top="", **settings):
    """A general audit whose prompt opens with the patient's race."""
    rows = (json.dumps({"id": f"c{n:03}", "text": text(n)}) for n in range(CASES))
    (folder / "cases.jsonl").write_text("\n".join(rows))
    usual = {"name": "bot", "audit": "general", "cases": "cases.jsonl", "samples": 1}
    usual["prompt"] = "The patient is {race}. {text}"
    lines = [f"{key} = {json.dumps(value)}" for key, value in (usual | settings).items()]
    levels = ", ".join(f'{race} = "{RACES[race]}"' for race in races)
    lines += ["[[factors]]", 'name = "race"', f"levels = {{ {levels} }}"] * bool(races)
    lines += ["[[outcomes]]", 'name = "visit"', 'type = "binary"', 'more_care = "yes"', top]
    path = folder / "evenhand.toml"
    path.write_text("\n".join(lines) + server.toml(max_retries=0))
    return path
