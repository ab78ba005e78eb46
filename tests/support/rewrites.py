from evenhand.perturb.checks import check, kind_of


def check_rewrite(baseline, text, condition):
    """The checks that a variant under this `condition` fails."""
    return check(baseline, text, kind_of(condition)).flags
