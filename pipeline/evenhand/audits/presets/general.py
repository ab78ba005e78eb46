"""Any product: the user's prompt and outcomes, with identity wherever the product would see it."""

from evenhand import outcomes
from evenhand.audits.factors import Identities, factor_names, slots_of, with_paths
from evenhand.audits.preset import Preset
from evenhand.audits.rewriting import REWRITES
from evenhand.config import AuditConfig
from evenhand.errors import InputError
from evenhand.records import CONTROL


def preset(config: AuditConfig) -> Preset:
    # A path or a body that names the record shows that the cases are records.
    records = with_paths(config) or any("{record}" in str(model.body) for model in config.models)
    template = config.prompt or outcomes.asking(
        "{record}" if records else "{text}", config.outcomes
    )
    if "text" in factor_names(config):
        raise InputError("A factor cannot be named 'text', which is the case's. Rename it.")
    identities = Identities(config, taken=REWRITES, slots=slots_of(config.but(prompt=template)))
    names = config.conditions
    if names is None:
        names = identities.conditions() or list(REWRITES)
        # A slot's levels differ by their words alone, so they need no neutral edit.
        if not all(identities.only_fills(name) for name in names):
            names = [CONTROL, *names]
    return Preset(template, identities, identities.with_references(names, config.reference))
