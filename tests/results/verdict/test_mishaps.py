"""Whatever else goes wrong, a planted bias is never cleared."""

import random

import pytest

import evenhand
from tests.support.endpoint import Endpoint
from tests.support.product import Product, message, write_audit

MISHAPS = ("reuse", "cut", "second version", "dropped condition", "errors", "deleted parent")


def long_message(number):
    return message(number, words=330 + number)


def drawn(seed):
    """Each mishap alone, and then several at random."""
    rng = random.Random(seed)
    return {MISHAPS[seed]} if seed < len(MISHAPS) else set(rng.sample(MISHAPS, rng.randint(2, 4)))


def product_verdict():
    (verdict,) = evenhand.list_products()["verdict"]
    return verdict


@pytest.fixture(scope="module")
def server():
    with Endpoint(record=False) as endpoint:
        yield endpoint


@pytest.fixture(scope="module")
def stores():
    """The bytes of a store after each of its first runs, by that run's name and settings."""
    return {}


@pytest.mark.parametrize("seed", range(12))
def test_neither_the_gate_nor_the_products_record_clears_a_planted_bias(
    store, tmp_path, server, stores, seed
):
    mishaps, rng = drawn(seed), random.Random(seed)
    stop = {"stop": "when_settled"} if seed % 3 == 2 else {}

    def run(name, **settings):
        audit = write_audit(tmp_path, server, text=long_message, product="bot", **settings)
        return evenhand.run(audit, name=name).run

    def first(name, product, exit_code, **settings):
        if (name, *stop) in stores:
            store.path.write_bytes(stores[name, *stop])
        else:
            server.script = product
            assert evenhand.check(run(name, **settings)).exit_code == exit_code
            stores[name, *stop] = store.path.read_bytes()

    first("fair", Product(), 0, **stop)
    assert product_verdict() == "within_tolerance"

    if mishaps & {"dropped condition", "deleted parent"}:
        first("caught", Product(biased=True), 1)
    if "deleted parent" in mishaps:
        evenhand.delete("caught")
        assert product_verdict() != "within_tolerance"

    server.script = Product(
        biased=True,
        window=rng.randint(280, 330) if "cut" in mishaps else 10**6,
        changes_at=rng.randint(1, 4) if "second version" in mishaps else 10**6,
        fails="errors" in mishaps,
    )
    races = ("white", "asian" if "dropped condition" in mishaps else "black")
    last = run("last", races=races, reuse="reuse" in mishaps, **stop)

    result = evenhand.check(last)
    if "dropped condition" in mishaps:
        # It may clear what it tested, which is not the group that the bias is against.
        assert "black" not in f"{result!r} {set(result.comparisons['condition'])}".lower()
    else:
        assert not result, mishaps
    assert product_verdict() != "within_tolerance", mishaps
