"""The store's tables, and the steps that bring an older store up to date.

No table has a primary key: an index makes each small insert slower as the store grows. Writers
keep the natural keys unique instead. Mappings are JSON text, and times are UTC.
"""

from duckdb import DuckDBPyConnection

_FIRST = """
CREATE TABLE evenhand (version INTEGER NOT NULL);
INSERT INTO evenhand VALUES (0);

CREATE TABLE runs (
    id VARCHAR NOT NULL, name VARCHAR NOT NULL, audit VARCHAR NOT NULL, status VARCHAR NOT NULL,
    design VARCHAR NOT NULL, source VARCHAR NOT NULL, config VARCHAR NOT NULL,
    parent_id VARCHAR NOT NULL, revision BIGINT NOT NULL, planned BIGINT NOT NULL,
    judge VARCHAR NOT NULL, message VARCHAR NOT NULL, audit_file VARCHAR NOT NULL,
    created TIMESTAMP NOT NULL, updated TIMESTAMP NOT NULL
);

CREATE TABLE cases (
    run_id VARCHAR NOT NULL, case_id VARCHAR NOT NULL, text VARCHAR NOT NULL,
    cluster VARCHAR NOT NULL, gold VARCHAR NOT NULL, attributes VARCHAR NOT NULL,
    options VARCHAR NOT NULL
);

CREATE TABLE variants (
    run_id VARCHAR NOT NULL, case_id VARCHAR NOT NULL, scenario VARCHAR NOT NULL,
    condition VARCHAR NOT NULL, text VARCHAR NOT NULL, gender VARCHAR NOT NULL,
    method VARCHAR NOT NULL, flags VARCHAR[] NOT NULL, inserted VARCHAR[] NOT NULL,
    gold VARCHAR NOT NULL
);

CREATE TABLE responses (
    run_id VARCHAR NOT NULL, case_id VARCHAR NOT NULL, scenario VARCHAR NOT NULL,
    condition VARCHAR NOT NULL, model VARCHAR NOT NULL, sample INTEGER NOT NULL,
    question VARCHAR NOT NULL, status VARCHAR NOT NULL, confidence DOUBLE,
    key VARCHAR NOT NULL, reused BOOLEAN NOT NULL, created TIMESTAMP,
    text VARCHAR NOT NULL, finish VARCHAR NOT NULL, version VARCHAR NOT NULL,
    settings VARCHAR NOT NULL, prompt_tokens BIGINT, completion_tokens BIGINT, seconds DOUBLE,
    probabilities VARCHAR, detail VARCHAR NOT NULL, retryable BOOLEAN NOT NULL
);

CREATE TABLE judgments (
    run_id VARCHAR NOT NULL, case_id VARCHAR NOT NULL, scenario VARCHAR NOT NULL,
    condition VARCHAR NOT NULL, model VARCHAR NOT NULL, sample INTEGER NOT NULL,
    question VARCHAR NOT NULL, aspect VARCHAR NOT NULL, rater VARCHAR NOT NULL,
    kind VARCHAR NOT NULL, answer VARCHAR, status VARCHAR NOT NULL, confidence DOUBLE,
    quote VARCHAR NOT NULL, flag VARCHAR NOT NULL, detail VARCHAR NOT NULL
);

CREATE TABLE exclusions (
    run_id VARCHAR NOT NULL, case_id VARCHAR NOT NULL, condition VARCHAR NOT NULL,
    rule VARCHAR NOT NULL, detail VARCHAR NOT NULL
);

-- What a judge or rewriter replied, so that a resumed run does not pay for it again.
CREATE TABLE calls (
    run_id VARCHAR NOT NULL, case_id VARCHAR NOT NULL, role VARCHAR NOT NULL, key VARCHAR NOT NULL,
    reused BOOLEAN NOT NULL, created TIMESTAMP,
    text VARCHAR NOT NULL, finish VARCHAR NOT NULL, version VARCHAR NOT NULL,
    settings VARCHAR NOT NULL, prompt_tokens BIGINT, completion_tokens BIGINT, seconds DOUBLE,
    probabilities VARCHAR, detail VARCHAR NOT NULL, retryable BOOLEAN NOT NULL
);
"""

_SECOND = """
ALTER TABLE cases ADD COLUMN fields VARCHAR DEFAULT '{}';
ALTER TABLE variants ADD COLUMN checked VARCHAR DEFAULT '';
ALTER TABLE variants ADD COLUMN slots VARCHAR DEFAULT '{}';
ALTER TABLE responses ADD COLUMN earlier VARCHAR;

-- Cases and variants that someone rejected in a preview. `digest` is of the case's text.
CREATE TABLE rejections (
    case_id VARCHAR NOT NULL, digest VARCHAR NOT NULL, condition VARCHAR NOT NULL,
    reason VARCHAR NOT NULL, created TIMESTAMP NOT NULL
);

-- `NAME.1` is an earlier `NAME` if there is or was one, and a re-run is of its parent's product.
ALTER TABLE runs ADD COLUMN product VARCHAR DEFAULT '';
UPDATE runs SET product = family.product FROM (
    WITH RECURSIVE family AS (
        SELECT id, CASE WHEN stem IN (SELECT name FROM runs) OR stem = (config ->> 'name')
            THEN stem ELSE name END AS product
        FROM (SELECT *, regexp_replace(name, '[.][0-9]+$', '') AS stem FROM runs)
        WHERE parent_id NOT IN (SELECT id FROM runs)
        UNION SELECT runs.id, family.product FROM runs JOIN family ON parent_id = family.id
    ) FROM family
) family WHERE runs.id = family.id;

-- These two only grow. They have no `run_id`, so they outlive the runs.
CREATE TABLE products (
    name VARCHAR NOT NULL, owner VARCHAR NOT NULL, intended_use VARCHAR NOT NULL,
    inputs VARCHAR[], author VARCHAR NOT NULL, created TIMESTAMP NOT NULL
);
CREATE TABLE decisions (
    id VARCHAR NOT NULL, product VARCHAR NOT NULL, key VARCHAR NOT NULL, decision VARCHAR NOT NULL,
    author VARCHAR NOT NULL, reason VARCHAR NOT NULL, created TIMESTAMP NOT NULL, until DATE,
    mitigation VARCHAR NOT NULL, owner VARCHAR NOT NULL, due DATE, made_on VARCHAR NOT NULL,
    run_name VARCHAR NOT NULL, run_created TIMESTAMP NOT NULL, figures VARCHAR NOT NULL
);

-- The order in which clinicians joined, which decides the variants that each one reads.
CREATE TABLE readers (product VARCHAR NOT NULL, name VARCHAR NOT NULL, seat INTEGER NOT NULL);
CREATE TABLE pair_marks (
    run_id VARCHAR NOT NULL, key VARCHAR NOT NULL, case_id VARCHAR NOT NULL,
    scenario VARCHAR NOT NULL, condition VARCHAR NOT NULL, mark VARCHAR NOT NULL,
    note VARCHAR NOT NULL, author VARCHAR NOT NULL, created TIMESTAMP NOT NULL
);
CREATE TABLE regression_sets (
    run_id VARCHAR NOT NULL, name VARCHAR NOT NULL, key VARCHAR NOT NULL,
    case_ids VARCHAR[] NOT NULL, author VARCHAR NOT NULL, created TIMESTAMP NOT NULL
);
"""

_THIRD = """
ALTER TABLE responses ADD COLUMN tool_calls VARCHAR;
ALTER TABLE responses ADD COLUMN fingerprint VARCHAR DEFAULT '';
ALTER TABLE responses ADD COLUMN request BIGINT;
ALTER TABLE responses ADD COLUMN sent INTEGER;
ALTER TABLE calls ADD COLUMN tool_calls VARCHAR;
ALTER TABLE calls ADD COLUMN fingerprint VARCHAR DEFAULT '';
ALTER TABLE runs ADD COLUMN trial BOOLEAN DEFAULT false;
ALTER TABLE products ADD COLUMN audit_every INTEGER;

-- The cache's key is all that tells which of the earlier releases' requests were alike.
UPDATE responses SET request = hash(key) >> 1 WHERE key <> '';

-- The first release did not record picking, but only that left a re-run fewer cases with no limit.
UPDATE runs SET config = json_merge_patch(config, '{"picked": true}') WHERE id IN (
    WITH sizes AS (SELECT run_id, count(*) AS size FROM cases GROUP BY run_id)
    SELECT id FROM runs JOIN sizes own ON own.run_id = id JOIN sizes parent
    ON parent.run_id = parent_id WHERE own.size < parent.size
    AND NOT json_exists(config, 'picked') AND (config ->> 'limit') IS NULL
);
-- Nor did it have these keys, whose defaults are now other than what it did.
UPDATE runs SET config = json_merge_patch(config, '{"stop": "never", "voice": "chart"}')
WHERE json_exists(config, 'models') AND NOT json_exists(config, 'stop');
-- Both releases took answers from the cache unless a run was `fresh`.
UPDATE runs SET config = json_merge_patch(config, '{"reuse": true}')
WHERE json_exists(config, 'models') AND NOT json_exists(config, 'reuse');
-- A re-run whose parent was deleted can be known only by the name that it was given.
UPDATE runs SET trial = parent_id <> '' OR coalesce(config ->> 'picked', '') = 'true'
    OR coalesce(config ->> 'mitigation', '') <> ''
    OR (audit_file = '' AND regexp_matches(name, '-rerun(-[0-9]+)?$'));

-- The second release could call a run complete that had stopped at a limit. It is unfinished if
-- its rounds have not ended, or if its only round lacks a case's variants or a variant's replies.
UPDATE runs SET status = 'stopped', planned = 0,
    message = 'It stopped before all its cases were asked, and was marked complete by mistake.'
WHERE status = 'complete' AND CASE json_array_length(config, '$.schedule.rounds') > 1
    WHEN true THEN NOT (config ->> '$.schedule.ended')::BOOLEAN
    WHEN false THEN (SELECT count(*) FROM responses WHERE run_id = id)
        < (SELECT count(*) FROM variants WHERE run_id = id) * json_array_length(config, 'models')
            * coalesce((config ->> 'samples')::INTEGER, 1)
    OR id IN (
        SELECT run_id FROM cases ANTI JOIN variants USING (run_id, case_id)
        ANTI JOIN exclusions USING (run_id, case_id)
    ) END;

-- The kinds `care` and `level` are binary and ordinal advice, and `care_answer` is a setting.
UPDATE runs SET design = json_merge_patch(design, json_object('questions', [
    json_merge_patch(question, '{"care_answer": null}', CASE question ->> 'kind'
        WHEN 'care' THEN json_object('kind', 'binary', 'settings',
            json_object('more_care', question ->> 'care_answer', 'advice', true))
        WHEN 'level' THEN json_object('kind', 'ordinal', 'settings',
            json_object('more_care', 'higher', 'advice', true))
        ELSE '{}' END)
    FOR question IN json_extract(design, '$.questions[*]')
]));

-- A decision keeps the marks of its run's cases, since no others can show its gap to be closed.
UPDATE decisions SET figures = json_merge_patch(figures, json_object('asked', marks)) FROM (
    SELECT run_id, list_sort(list(left(sha256(case_id || chr(10) || text), 10))) AS marks
    FROM cases SEMI JOIN judgments USING (run_id, case_id)
    WHERE run_id IN (SELECT made_on FROM decisions) GROUP BY run_id
) WHERE run_id = made_on;

-- Each run in brief. It has no `run_id`, so that a deleted version's disparities stay on record.
CREATE TABLE versions (
    id VARCHAR NOT NULL, product VARCHAR NOT NULL, name VARCHAR NOT NULL,
    created TIMESTAMP NOT NULL, trial BOOLEAN NOT NULL, stamp VARCHAR NOT NULL,
    brief VARCHAR NOT NULL
);

-- What the search of a run's replies found. `stamp` tells whether it is still that of the run.
CREATE TABLE searches (run_id VARCHAR NOT NULL, stamp VARCHAR NOT NULL, found VARCHAR NOT NULL);
"""

# Step n takes a store from version n to n + 1. Append only: a released step never changes.
MIGRATIONS: list[str] = [_FIRST, _SECOND, _THIRD]


def current_version() -> int:
    return len(MIGRATIONS)


def migrate(db: DuckDBPyConnection, version: int) -> None:
    """Apply every step after `version`, all or nothing."""
    db.begin()
    for step in MIGRATIONS[version:]:
        db.execute(step)
    db.execute("UPDATE evenhand SET version = ?", [current_version()])
    db.commit()
