-- Each view and function of the database's own: its name, its source, the names in its stored parse tree, and
-- whether it is SECURITY DEFINER or a trigger's.
-- In a tree, CURRENT_ROLE, CURRENT_USER and USER are 9 to 11. There is no prosqlbody before PostgreSQL 14.
WITH defined (name, source, tree, runs_as_owner, is_trigger) AS (
    SELECT relname, '', ev_action::text, false, false FROM pg_rewrite JOIN pg_class c ON c.oid = ev_class
        WHERE ev_class >= 16384 AND relkind = 'v' AND ev_type = '1'
    UNION ALL SELECT proname, prosrc, to_jsonb(p) ->> 'prosqlbody', prosecdef, prorettype = 'trigger'::regtype
        FROM pg_proc p WHERE oid >= 16384 AND probin IS NULL
)
SELECT name::text, source, array(
    SELECT DISTINCT CASE found[1]
        WHEN 'SQLVALUEFUNCTION :op' THEN 'current_user'
        WHEN ':relid' THEN (SELECT CASE WHEN relnamespace = to_regnamespace('information_schema')
            THEN 'information_schema' ELSE relname::text END FROM pg_class WHERE oid = found[2]::oid AND relkind = 'v')
        ELSE (SELECT proname::text FROM pg_proc WHERE oid = found[2]::oid) END
    FROM regexp_matches(tree, '(:relid|:funcid|:opfuncid|SQLVALUEFUNCTION :op) ([0-9]+)', 'g') found
    WHERE found[1] LIKE ':%' OR found[2] IN ('9', '10', '11')), runs_as_owner, is_trigger
FROM defined
