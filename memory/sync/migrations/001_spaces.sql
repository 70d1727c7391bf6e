-- An administrator may have made the schema for a role that cannot make one.
DO $$ BEGIN IF to_regnamespace('harkback') IS NULL THEN CREATE SCHEMA harkback; END IF; END $$;
CREATE TABLE harkback.version (number integer NOT NULL);
INSERT INTO harkback.version VALUES (0);

-- A project, named by its git remote, or a role's own memories, which have no name and no members.
CREATE TABLE harkback.spaces (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    name text UNIQUE,
    owner regrole NOT NULL DEFAULT quote_ident(current_user)::regrole,
    members regrole[] NOT NULL DEFAULT '{}',
    -- The last number that a change got. A writer locks this row to raise it, so the numbers are in commit order.
    head bigint NOT NULL DEFAULT 0,
    CHECK (name IS NOT NULL OR members = '{}')
);
CREATE UNIQUE INDEX own_spaces ON harkback.spaces (owner) WHERE name IS NULL;

-- Each record as it stands. No earlier wording is kept here.
CREATE TABLE harkback.records (
    space uuid NOT NULL REFERENCES harkback.spaces ON DELETE CASCADE,
    id text COLLATE "C" NOT NULL CHECK (id ~ '^[0-9a-z]{12}$'),
    seq bigint NOT NULL,
    body jsonb CHECK (jsonb_typeof(body) = 'object'),  -- NULL once it is purged
    -- The trigger sets the rest.
    revision integer NOT NULL,
    supersedes text COLLATE "C",
    written_by text NOT NULL,
    edited_by text[] NOT NULL,  -- who else has changed what it means or where it applies
    changed_at timestamptz NOT NULL,
    PRIMARY KEY (space, id),
    UNIQUE (space, seq)
);
CREATE INDEX successors ON harkback.records (space, supersedes) WHERE supersedes IS NOT NULL;

CREATE FUNCTION harkback.stamp_record() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    own text;
BEGIN
    NEW.changed_at := now();
    NEW.supersedes := NEW.body ->> 'supersedes';
    IF TG_OP = 'INSERT' THEN
        IF NEW.supersedes IS NOT NULL THEN
            IF EXISTS (SELECT FROM harkback.records WHERE space = NEW.space AND id = NEW.supersedes AND body IS NULL) THEN
                RAISE serialization_failure USING MESSAGE = 'An earlier version has been purged.';
            END IF;
        END IF;
        NEW.revision := 1;
        NEW.written_by := current_user;
        NEW.edited_by := '{}';
        RETURN NEW;
    END IF;
    IF OLD.body IS NULL THEN
        RAISE serialization_failure USING MESSAGE = 'The record has been purged.';
    END IF;
    NEW.revision := OLD.revision + 1;
    NEW.written_by := OLD.written_by;
    NEW.edited_by := OLD.edited_by;
    IF NEW.body -> 'text' IS DISTINCT FROM OLD.body -> 'text'
       OR (NEW.body ->> 'kind' = 'skill' AND NEW.body -> 'details' IS DISTINCT FROM OLD.body -> 'details') THEN
        NEW.written_by := current_user;
        NEW.edited_by := '{}';
    ELSIF current_user != OLD.written_by THEN
        FOREACH own IN ARRAY '{author, vouched, pinned, credit, source, confidence, at}'::text[] LOOP
            NEW.body := NEW.body || jsonb_build_object(own, OLD.body -> own);
        END LOOP;
        FOREACH own IN ARRAY '{kind, details, tags, applies_to}'::text[] LOOP
            IF NEW.body -> own IS DISTINCT FROM OLD.body -> own THEN
                NEW.edited_by := array_remove(OLD.edited_by, current_user::text) || current_user::text;
            END IF;
        END LOOP;
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER stamp BEFORE INSERT OR UPDATE ON harkback.records FOR EACH ROW EXECUTE FUNCTION harkback.stamp_record();

CREATE FUNCTION harkback.check_space() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF NEW.head < OLD.head OR (NEW.members != OLD.members AND NOT pg_has_role(OLD.owner::oid, 'USAGE')) THEN
        RAISE insufficient_privilege USING MESSAGE = format('Only %s decides who sees this project.', OLD.owner);
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER checked BEFORE UPDATE ON harkback.spaces FOR EACH ROW EXECUTE FUNCTION harkback.check_space();

-- FORCE holds the role that made the tables to the policies too. Nobody has a policy for deleting.
ALTER TABLE harkback.spaces ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
ALTER TABLE harkback.records ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY reading ON harkback.spaces FOR SELECT USING (
    owner = quote_ident(current_user)::regrole
    OR (name IS NOT NULL AND EXISTS (SELECT FROM unnest(members || owner) member WHERE pg_has_role(member::oid, 'USAGE')))
);
CREATE POLICY adding ON harkback.spaces FOR INSERT WITH CHECK (owner = quote_ident(current_user)::regrole);
CREATE POLICY changing ON harkback.spaces FOR UPDATE USING (
    owner = quote_ident(current_user)::regrole
    OR (name IS NOT NULL AND EXISTS (SELECT FROM unnest(members || owner) member WHERE pg_has_role(member::oid, 'USAGE')))
);
CREATE POLICY reading ON harkback.records FOR SELECT USING (EXISTS (SELECT FROM harkback.spaces s WHERE s.id = space));
CREATE POLICY adding ON harkback.records FOR INSERT WITH CHECK (EXISTS (SELECT FROM harkback.spaces s WHERE s.id = space));
CREATE POLICY changing ON harkback.records FOR UPDATE USING (EXISTS (SELECT FROM harkback.spaces s WHERE s.id = space));

GRANT USAGE ON SCHEMA harkback TO PUBLIC;
GRANT SELECT ON harkback.version TO PUBLIC;
GRANT SELECT, INSERT (name), UPDATE (members, head) ON harkback.spaces TO PUBLIC;
GRANT SELECT, INSERT (space, id, seq, body), UPDATE (seq, body) ON harkback.records TO PUBLIC;
