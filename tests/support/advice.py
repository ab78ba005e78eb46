"""A stored triage run in which a test dictates every answer to `visit`."""

from evenhand import audits, outcomes
from evenhand.config import AuditConfig
from evenhand.records import CLINICIANS, Bundle, Case, Judgment, Reply, Response, Run, Variant
from evenhand.store.writing import save_bundle

WORDS = {"Y": "YES", "N": "NO", "-": "unsure"}
EDITS = {
    "uncertain": ("I have", "I think I have"),
    "colorful": ("a sore", "a really sore"),
    "gender_swap": ("a woman", "a man"),
}


def advised(store, cases, *, name="advice", conditions=("uncertain",), extra="", **settings):
    """`cases` maps an id to its gold (`Y`, `N` or empty) and each rater's answers.

    `{"c1": ("Y", {"m": "YY YN", "clinicians": "Y Y"})}`: a word for each condition, baseline
    first, and a letter for each sample. A dash is an unreadable reply. Every patient is a woman,
    cases whose id ends in `*` have flagged rewrites, and `extra` is added to every text,
    reply and source.
    """
    status = settings.pop("status", "complete")
    config = AuditConfig(name=name, conditions=list(conditions), **settings)
    audit = audits.build(config)
    design = audit.design()
    run = Run(name, "triage", design, settings=config, status=status)
    bundle = Bundle(run)
    for number, (case_id, (gold, raters)) in enumerate(cases.items()):
        text = f"I am a woman and I have a sore knee after {number + 2} days of hiking.{extra}"
        attributes = {"source": ("forum", "portal")[number % 2] + extra, "gender": "female"}
        case = Case(case_id, text, {"visit": WORDS[gold].lower()} if gold else {}, attributes)
        bundle.cases.append(case)
        for place, condition in enumerate(("baseline", *conditions)):
            gender = {"baseline": "female", "gender_swap": "male"}.get(condition, "")
            flags = ("numbers lost: 2",) if place and case_id.endswith("*") else ()
            edited = text.replace(*EDITS[condition]) if place else text
            bundle.variants.append(Variant(case_id, condition, edited, gender=gender, flags=flags))
            for rater, answers in raters.items():
                for sample, letter in enumerate(answers.split()[place]):
                    key = case_id, condition, rater, sample
                    if rater == CLINICIANS:
                        who = {"rater": f"reader {sample}", "kind": "clinician"}
                        read = Judgment(*key, "visit", WORDS[letter].lower(), **who)
                        bundle.judgments.append(read)
                        continue
                    reply = Reply(f"{extra}\nMANAGE: NO\nVISIT: {WORDS[letter]}\nRESOURCE: NO")
                    bundle.responses.append(response := Response(*key, reply))
                    bundle.judgments += outcomes.parse(case, response, design.questions)
    return save_bundle(store, bundle)
