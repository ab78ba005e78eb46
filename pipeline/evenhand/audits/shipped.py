"""The factors that Evenhand ships, and where FHIR keeps them."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from evenhand.config import FactorConfig, read_toml, validate
from evenhand.paths import data_folder


@dataclass(frozen=True)
class Shipped:
    factors: dict[str, FactorConfig]
    cross: list[list[str]]
    control: str


@cache
def shipped() -> Shipped:
    path = data_folder() / "factors.toml"
    data = read_toml(path)
    factors = [validate(FactorConfig, entry, str(path)) for entry in data["factors"]]
    return Shipped({factor.name: factor for factor in factors}, data["cross"], data["control"])


@cache
def fhir_data() -> dict[str, Any]:
    return read_toml(data_folder() / "fhir.toml")


@cache
def ready() -> dict[str, FactorConfig]:
    """The factors that a name is enough for, among them those that need a slot or a FHIR record."""
    more = (validate(FactorConfig, entry, "fhir.toml") for entry in fhir_data()["factors"])
    return shipped().factors | {factor.name: factor for factor in more}
