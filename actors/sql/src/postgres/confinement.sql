-- Inside a SECURITY DEFINER routine the role cannot be changed, not even by a superuser's session.
-- Moving in a cursor over a FETCH or EXPLAIN runs that statement to its end and stores its rows,
-- so all the work happens in here, and what is fetched outside afterwards is only data.
BEGIN READ WRITE;
SET LOCAL ROLE NONE;
-- Keeps the database's event triggers from taking this for a migration.
SET LOCAL session_replication_role = replica;
CREATE OR REPLACE PROCEDURE pg_temp.better_mcp_confined(max_rows bigint, report text DEFAULT NULL)
SECURITY DEFINER LANGUAGE plpgsql AS $$
DECLARE
    stored refcursor := 'better_mcp_stored';
BEGIN
    OPEN stored NO SCROLL FOR EXECUTE coalesce(report, 'FETCH ' || max_rows || ' FROM better_mcp_query');
    MOVE FORWARD 0 FROM stored;
END $$;
ALTER PROCEDURE pg_temp.better_mcp_confined OWNER TO pg_read_all_data;
COMMIT;
