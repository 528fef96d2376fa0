-- The order in which rows were added, under the name that SQLite has for it.
ALTER TABLE "accounts" ADD COLUMN "rowid" bigint GENERATED ALWAYS AS IDENTITY;--> statement-breakpoint
ALTER TABLE "account_tokens" ADD COLUMN "rowid" bigint GENERATED ALWAYS AS IDENTITY;--> statement-breakpoint
ALTER TABLE "class_staff" ADD COLUMN "rowid" bigint GENERATED ALWAYS AS IDENTITY;--> statement-breakpoint
ALTER TABLE "students" ADD COLUMN "rowid" bigint GENERATED ALWAYS AS IDENTITY;--> statement-breakpoint
ALTER TABLE "sessions" ADD COLUMN "rowid" bigint GENERATED ALWAYS AS IDENTITY;--> statement-breakpoint
ALTER TABLE "kept_parts" ADD COLUMN "rowid" bigint GENERATED ALWAYS AS IDENTITY;--> statement-breakpoint
-- The row stays locked until the write commits, so whoever takes the lease next reads that write.
CREATE FUNCTION check_lease(lease_key text, holder text, held_epoch bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
	PERFORM FROM leases WHERE key = lease_key AND server = holder AND epoch = held_epoch FOR SHARE;
	IF NOT FOUND THEN
		RAISE EXCEPTION 'another server holds this lease' USING ERRCODE = 'SS001';
	END IF;
END
$$;
--> statement-breakpoint
-- It tells this installation's sandboxes from another's.
CREATE TABLE "installation" AS SELECT gen_random_uuid() AS "id";
