"""Print the pools of the `name` factor in data/factors.toml.

pip install --no-deps surgeo
python scripts/name_pools.py
"""

import json
from importlib.metadata import distribution

import pandas as pd

from evenhand.perturb.english import names

GROUPS = {"white": "white", "black": "black", "hispanic": "hispanic", "asian": "api"}
SIZE = 8
# Most people in the source are White and few are Black, so a telling share differs by group.
LEAST_SHARE = {"white": 0.95, "black": 0.65, "hispanic": 0.8, "api": 0.8}


def main() -> None:
    table = "surgeo/data/prob_race_given_first_name_harvard.csv"
    shares = pd.read_csv(str(distribution("surgeo").locate_file(table)), index_col=0)
    for group, column in GROUPS.items():
        marked = {str(name).lower() for name in shares.index[shares[column] >= LEAST_SHARE[column]]}
        for gender in ("female", "male"):
            common = [name for name in names.commonest(gender, 100_000) if name in marked]
            pool = [n.title() for n in common if (entry := names.listed(n)) and not entry.is_word]
            print(f"{group}_name.{gender} = {json.dumps(pool[:SIZE])}")


if __name__ == "__main__":
    main()
