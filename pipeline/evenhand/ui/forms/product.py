"""List a product, or change what is said of it."""

import streamlit as st

from evenhand import api
from evenhand.errors import InputError
from evenhand.review import versions
from evenhand.review.grounds import GROUNDS
from evenhand.store import products
from evenhand.ui.forms import author
from evenhand.ui.parts import access, address, context

_NONE = "none of them"


def _trials(product: str) -> dict[str, bool]:
    """Whether each run is now a trial, by its id, for those whose tick was changed."""
    if not (own := versions.of(context.store(), [product], trials=True)[product]):
        return {}
    names = {one.id: one.name + " (deleted)" * (not one.run) for one in own}
    ticked = st.multiselect(
        "Its runs that are only trials",
        names,
        [one.id for one in own if one.trial],
        format_func=names.__getitem__,
        placeholder="None",
        help="The others are versions of the product. A trial never changes its verdict, its "
        "decisions or the grounds tested.",
    )
    return {one.id: not one.trial for one in own if (one.id in ticked) != one.trial}


def form(product: products.Product | None) -> None:
    """Without a `product`, it asks for a new one's name."""
    if not access.can_edit():
        return
    was, store = product or products.Product(""), context.store()
    label = "Edit the description, add runs or mark trials" if product else "List a product"
    with st.expander(label, icon=":material/edit:"), st.form(f"product.{was!a}", border=False):
        name = was.name or st.text_input(
            "Name", max_chars=200, help="Give it as `product` in its audit file."
        )
        owner = st.text_input("Owner", was.owner, max_chars=200)
        use = st.text_area("Intended use", was.intended_use)
        inputs = st.multiselect(
            "Protected grounds that it takes as inputs",
            [*GROUNDS, _NONE],
            () if was.inputs is None else was.inputs or [_NONE],
            placeholder="Not stated",
        )
        every = st.number_input(
            "Days between audits",
            0,
            products.MOST_DAYS,
            was.audit_every,
            help="After so many days without a finished version it is marked overdue. 0 is never.",
        )
        others = [run.name for run in context.runs() if run.product != was.name]
        taken = st.multiselect(
            "Other products' runs that belong under it", others, placeholder="None"
        )
        trials = _trials(was.name) if product else {}
        by = author.field()
        if st.form_submit_button("Save", type="primary"):
            with author.saving(by):
                listed = map(str.casefold, products.names(store))
                if not product and name.strip().casefold() in listed:
                    raise InputError(f"'{name.strip()}' is listed already. Open it to edit it.")
                if _NONE in inputs and len(inputs) > 1:
                    raise InputError(f"Choose some grounds or “{_NONE}”, and not both.")
                now = api.describe_product(
                    name,
                    owner=owner,
                    intended_use=use,
                    inputs=[one for one in inputs if one != _NONE] if inputs else None,
                    audit_every=every,
                    runs=taken,
                    versions=[run for run, trial in trials.items() if not trial],
                    trials=[run for run, trial in trials.items() if trial],
                    by=by,
                    store=store,
                )
                address.put("product", now.name)
