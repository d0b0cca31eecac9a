-- The first function that a statement can reach and that the catalog does not vouch for; no row if there is none.
-- $1 holds every name in the statement and $2 its text. Views are followed through their stored parse trees,
-- and aggregates to their functions.
WITH RECURSIVE reached (is_function, oid) AS (
    SELECT true, oid FROM pg_catalog.pg_proc WHERE proname = ANY ($1::name[])
    UNION SELECT false, oid FROM pg_catalog.pg_class WHERE relname = ANY ($1::name[]) AND relkind = 'v'
    -- Operators, casts and domains call functions without naming them. Objects below 16384 are built in.
    UNION SELECT true, oprcode::oid FROM pg_catalog.pg_operator WHERE oid >= 16384 AND strpos($2, oprname) > 0
    UNION SELECT true, castfunc FROM pg_catalog.pg_cast WHERE oid >= 16384
    UNION SELECT true, refobjid FROM pg_catalog.pg_depend JOIN pg_catalog.pg_constraint c ON c.oid = objid
        WHERE classid = 'pg_constraint'::regclass AND refclassid = 'pg_proc'::regclass AND contypid <> 0
    UNION SELECT used.* FROM reached, LATERAL (
        SELECT found[1] <> 'relid', found[2]::oid
        FROM pg_catalog.pg_rewrite,
            regexp_matches(ev_action::text, ':(relid|funcid|opfuncid|aggfnoid|winfnoid) (\d+)', 'g') found
        WHERE NOT reached.is_function AND ev_class = reached.oid AND ev_type = '1'
        UNION ALL SELECT true, unnest(ARRAY[aggtransfn, aggfinalfn, aggcombinefn, aggserialfn, aggdeserialfn,
            aggmtransfn, aggminvtransfn, aggmfinalfn])::oid
        FROM pg_catalog.pg_aggregate WHERE reached.is_function AND reached.oid >= 16384 AND aggfnoid = reached.oid
    ) used
)
SELECT proname::text
FROM reached JOIN pg_catalog.pg_proc p ON is_function AND p.oid = reached.oid
    JOIN pg_catalog.pg_language l ON l.oid = prolang
-- Extensions such as citext overload common names with immutable wrappers in SQL.
WHERE (p.oid >= 16384 AND lanname NOT IN ('c', 'internal') AND NOT (provolatile = 'i' AND EXISTS (
        SELECT FROM pg_catalog.pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e')))
    -- These run SQL from a string, though they are declared stable.
    OR prosrc ~ '_to_xml|^crosstab|^connectby|^xpath_table'
    OR (provolatile = 'v' AND proname !~ '^pg_.*_size$|^pg_stat_get_|^pg_stat_statements(_info)?$'
        AND proname NOT IN ('random', 'gen_random_uuid', 'clock_timestamp', 'pg_sleep', 'pg_lock_status',
            'pg_blocking_pids', 'pg_is_in_recovery', 'lo_get', 'system', 'bernoulli'))
LIMIT 1
