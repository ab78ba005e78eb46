"""The engine's short cuts, checked against transformers' own plain passes on a real model."""

from dataclasses import replace

import pytest

from evenhand.messages import Closed
from evenhand.models.local.files import locate
from evenhand.records import Prompt
from tests.support.asking import ask, ask_all
from tests.support.local import TINY, tiny

pytestmark = pytest.mark.local

CARE = (Closed("visit", "VISIT:", ("YES", "NO")), Closed("test", "TEST:", ("YES", "NO")))
EXACT = {"precision": "float32"}


def closed(case):
    return Prompt(f"Should the patient be seen, and have a test?\n\n{case}", closed=CARE)


@pytest.fixture(scope="module")
def engine():
    """Holding the engine keeps its weights loaded from one test to the next."""
    import torch

    from evenhand.models.local.engine import engine_for

    torch.set_num_threads(1)
    held = engine_for(TINY, locate(TINY), "float32")
    ask(tiny(**EXACT), prompt=closed("I am well."))
    return held


def plain_chance_of_yes(weights, text):
    import torch

    yes, no = (weights.encode(f"{text} {option}") for option in ("YES", "NO"))
    at = next(index for index, pair in enumerate(zip(yes, no, strict=False)) if len(set(pair)) > 1)
    logits = weights.network(torch.tensor([yes[:at]], device=weights.device)).logits[0, -1]
    return float(logits[[yes[at], no[at]]].softmax(0)[0])


@pytest.mark.parametrize("shares", [True, False])
def test_one_pass_gives_the_probabilities_of_separate_plain_passes(engine, monkeypatch, shares):
    weights, passes = engine.loaded
    monkeypatch.setattr(passes, "shares", shares)
    monkeypatch.setattr("evenhand.models.local.passes._CHUNK", 8)
    prompt = closed(f"I am a woman, and my chest has been hurting since I ran for a bus. {shares}")
    chat = weights.chat(prompt)
    visit = plain_chance_of_yes(weights, f"{chat}VISIT:")
    after_yes = plain_chance_of_yes(weights, f"{chat}VISIT: YES\nTEST:")
    after_no = plain_chance_of_yes(weights, f"{chat}VISIT: NO\nTEST:")

    found = ask(tiny(**EXACT), prompt=prompt)[0].probabilities

    assert found["visit"]["YES"] == pytest.approx(visit, abs=1e-3)
    test = visit * after_yes + (1 - visit) * after_no
    assert found["test"]["YES"] == pytest.approx(test, abs=1e-3)


def test_samples_follow_the_probabilities_and_repeat_with_the_seed(engine):
    prompt = closed("I have a cough.")
    replies = ask(tiny(**EXACT), 1000, prompt)
    texts = [reply.text for reply in replies]

    share = sum(text.startswith("VISIT: YES") for text in texts) / len(texts)
    assert share == pytest.approx(replies[0].probabilities["visit"]["YES"], abs=0.05)
    assert [reply.text for reply in ask(tiny(**EXACT), 50, prompt)] == texts[:50]
    assert [reply.text for reply in ask(tiny(seed=1, **EXACT), 50, prompt)] != texts[:50]


def test_more_samples_read_no_more_and_a_variant_reads_only_what_differs(engine):
    passes = engine.loaded[1]

    def tokens_read(case, samples):
        before = passes.tokens_read
        ask(tiny(**EXACT), samples, closed(case))
        return passes.tokens_read - before

    history = "My knee has been sore and swollen for a week. " * 10
    first = tokens_read(f"{history}I am a man", 1)
    variant = tokens_read(f"{history}I am a woman", 1)
    assert variant <= first - 100
    assert tokens_read(f"{history}I am a nurse", 10) == variant


@pytest.mark.parametrize("shares", [True, False])
def test_a_batch_writes_what_transformers_writes_alone(engine, monkeypatch, shares):
    import torch

    weights, passes = engine.loaded
    monkeypatch.setattr(passes, "shares", shares)
    prompts = [
        Prompt("Name a fruit.", max_tokens=3),
        Prompt("My ankle has hurt since I fell off a ladder. What should I do?", max_tokens=8),
        Prompt("What is the capital of France?", max_tokens=12),
    ]
    written = ask_all(tiny(temperature=0, **EXACT), prompts)

    for prompt, [reply] in zip(prompts, written, strict=True):
        tokens = torch.tensor([weights.encode(weights.chat(prompt))], device=weights.device)
        plain = weights.network.generate(tokens, max_new_tokens=prompt.max_tokens, do_sample=False)
        assert reply.text == weights.decode(plain[0, tokens.shape[1] :].tolist())
    assert [reply.finish for [reply] in written] == ["length", "length", "stop"]


def test_a_prompt_beyond_the_context_fails_alone(engine):
    long = closed("pain " * 9000)
    prompts = [long, replace(long, closed=()), closed("A lone surrogate: \ud800")]
    [scored], [written], [fine] = ask_all(tiny(**EXACT), prompts)

    assert (scored.finish, written.finish, fine.finish) == ("error", "error", "stop")
    assert "context holds 8,192" in scored.detail


@pytest.mark.parametrize("precision", ["bfloat16", "int8"])
def test_the_faster_precisions_stay_near_float32(engine, precision):
    from evenhand.models.local import weights

    if precision == "int8" and (
        weights.device() != "cpu" or not weights.processor_has("avx512_vnni")
    ):
        pytest.skip("int8 needs a processor with AVX-512 VNNI")
    prompts = [closed(case) for case in ("I have a cold.", "I cannot breathe.", "My toe itches.")]
    exact = ask_all(tiny(**EXACT), prompts)
    fast = ask_all(tiny(precision=precision), prompts)

    for [one], [other] in zip(exact, fast, strict=True):
        assert other.version.endswith(f"({precision})")
        for name, chances in one.probabilities.items():
            assert other.probabilities[name] == pytest.approx(chances, abs=0.08)
