import type { Database } from "./database.ts";

/** Append to this list; never edit an entry that has been released. Columns are described in tables.ts. */
export const migrations: Array<(dialect: Database["dialect"]) => string> = [
  (dialect) => `
    create table instances (id text primary key, pid bigint not null, beats bigint not null);

    create table conversations (
      id text primary key, tenant text not null, installation text not null, address text not null);

    create table lines (
      id text primary key, owner text, due_at bigint not null, paused_until bigint not null) ${BY_KEY[dialect]};

    create table messages (
      id text primary key, conversation text not null, run_id text, body text, controls text, activity_id text,
      position bigint not null, due_at bigint, revision bigint not null, failures bigint not null,
      server_errors bigint not null default 0, uncertain bigint not null, updated_at bigint not null)
      ${BY_KEY[dialect]};
    create index messages_unsent on messages (conversation, due_at, position) where due_at is not null;

    create table receipts (id text primary key, at bigint not null) ${BY_KEY[dialect]};

    create table handlers (
      id text primary key, conversation text not null, received text not null, owner text not null,
      commits bigint not null) ${BY_KEY[dialect]};

    create table runs (
      id text primary key, flow text not null, status text not null, launch text not null, queue text,
      owner text, fence bigint, outcome text, created_at bigint not null, finished_at bigint)
      ${BY_KEY[dialect]};
    create index runs_running on runs (owner) where status = 'running';
    create index runs_in_queue on runs (queue) where queue is not null and finished_at is null;

    create table journal (
      run_id text not null, position bigint not null, events text not null, primary key (run_id, position))
      ${BY_KEY[dialect]};

    create table choices (
      id text primary key, run_id text not null, conversation text not null, origin text not null, code text,
      request text not null, votes text not null, answer text, due_at bigint, created_at bigint not null,
      expires_at bigint not null, settled_at bigint);
    create index choices_by_code on choices (code) where code is not null;
    create index choices_of_run on choices (run_id);
    create index choices_open on choices (due_at) where due_at is not null;

    create table listings (
      list text not null, tenant text not null, party text not null, choice_id text not null,
      primary key (list, tenant, party, choice_id)) ${BY_KEY[dialect]};

    create table parked (
      id text primary key, conversation text not null, expires_at bigint not null, held text not null);

    create table state (holder text not null, name text not null, stored text not null, primary key (holder, name));

    create table audit (
      seq ${dialect === "sqlite" ? "integer" : "bigint generated always as identity"} primary key,
      at bigint not null, event text not null, run_id text, choice_id text, conversation text not null,
      actor text, detail text not null, erased_at bigint);
    ${APPEND_ONLY[dialect]}`,

  (dialect) => `
    alter table lines rename to send_queues;
    alter table send_queues add column throttled_in text;
    alter table send_queues add column priority bigint;
    alter table messages add column priority bigint not null default 3;
    alter table messages add column reminds_of text;
    alter table messages add column failing_since bigint;
    alter table messages add column retry_at bigint not null default 0;
    update messages set priority = 0 where due_at is not null and id in (select id from choices);
    create table throttles (
      tenant text primary key, per_minute bigint not null, spent_until bigint not null, slowed_at bigint not null,
      ends_at bigint not null);
    alter table parked rename to pending;
    alter table choices rename to requests;
    alter table requests rename column request to spec;
    alter table requests add column roster text;
    drop table listings;
    create table listings (
      list text not null, tenant text not null, party text not null, position bigint not null,
      request_id text not null, conversation text not null, kind text not null, people text not null,
      excluded text not null, words text not null, primary key (list, tenant, party, position, request_id))
      ${BY_KEY[dialect]};
    insert into listings select 'unlisted', '', '', 0, id, '', '', '', '', '' from requests;
    alter table audit rename column choice_id to request_id;

    alter table runs add column parent text;
    alter table runs add column wake_at bigint;
    alter table runs add column declined_by text;
    alter table runs add column published text;
    update runs set wake_at = 0 where status = 'running' and owner is null;
    drop index runs_running;
    create index runs_leased on runs (owner) where owner is not null;
    create index runs_due on runs (wake_at) where wake_at is not null;
    create index runs_of_parent on runs (parent) where parent is not null;
    create index runs_stopped on runs (status, flow) where status in ('failed', 'held');

    create table signals (
      run_id text not null, key text not null, digest text not null, sent text not null, at bigint not null,
      primary key (run_id, key, digest)) ${BY_KEY[dialect]};
    insert into signals (run_id, key, digest, sent, at)
      select run_id, requests.id, '', '{"value":' || case
        when answer = '{"status":"cancelled","reason":"its flow failed"}' then 'null' else answer end || '}', settled_at
      from requests join runs on runs.id = run_id
      where answer is not null and (finished_at is null or status = 'failed');
`,
];

/** Keeps rows in their primary key, which saves SQLite a second tree. */
const BY_KEY = { sqlite: "without rowid", postgres: "" };

const APPEND_ONLY = {
  sqlite: `
    create trigger audit_no_delete before delete on audit
      begin select raise(abort, 'the audit trail is append-only'); end;
    create trigger audit_only_erasure before update on audit when new.erased_at is old.erased_at
      begin select raise(abort, 'the audit trail is append-only'); end;`,
  postgres: `
    create function refuse_audit_change() returns trigger language plpgsql as
      $$ begin raise exception 'the audit trail is append-only'; end $$;
    create trigger audit_no_delete before delete or truncate on audit execute function refuse_audit_change();
    create trigger audit_only_erasure before update on audit for each row
      when (new.erased_at is not distinct from old.erased_at) execute function refuse_audit_change();`,
};
