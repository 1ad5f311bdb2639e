// What Hermes gives a plugin's page, and what our API answers. Only the type checker reads this file.
import type * as ReactModule from "react";

declare global {
  type Child = ReactModule.ReactNode;
  type Component = ReactModule.ComponentType<Record<string, unknown>>;

  interface Window {
    __HERMES_PLUGINS__: { register(name: string, tab: () => Child): void };
    __HERMES_PLUGIN_SDK__: {
      React: typeof ReactModule;
      fetchJSON<Answer>(path: string, options?: RequestInit): Promise<Answer>;
      components: Record<"Badge" | "Button" | "Card" | "Checkbox" | "Input" | "TabsList" | "TabsTrigger", Component>;
    };
  }

  /** What the address says. An empty part is left out. */
  type Place = Partial<Record<PlacePart, string>>;
  type PlacePart =
    | ("view" | "pool" | "part" | "change")
    | ("page" | "entry" | "filter" | "query" | "topic" | "trouble" | "all" | "among")
    | ("folder" | "message" | "command" | "error" | "file" | "written" | "fact");

  type Audience = "team" | "me" | "private";
  interface Paged {
    offset: number;
    total: number;
  }
  interface Bridge {
    repository: string;
    personal: boolean;
    synced: string;
    error: string;
  }
  interface Pool {
    name: string;
    kind: "global" | "user" | "project";
    chars: number;
    limit: number;
    entries: number;
    archived: number;
    waiting: number;
    isolated: boolean;
    audience: Audience;
    folders: string[];
    bridges: Bridge[];
    error?: string;
    archive_error?: string;
  }
  interface Overview {
    pools: Pool[];
    waiting: number;
    when_full: "refuse" | "archive";
    program: string;
  }
  type Trouble = "blocked" | "stale" | "held" | "conflict";
  interface Concern {
    kind: Trouble | "broken" | "setup" | "bridge" | "waiting" | "full" | "folder" | "settings" | "source" | "repeats";
    pool: string | null;
    message: string;
    remedy: string;
    repository: string;
  }
  interface Entry {
    pool: string;
    id: string;
    seen: string;
    text: string;
    updated: string;
    expired: boolean;
    audience: Audience;
    archived: boolean;
    paths: string[];
    topic: string;
    when: string[];
    stop: string[];
    until: string;
    remarks: { kind: Trouble | "private" | "published"; message: string }[];
    published_in: string[];
    goes_to: string[];
  }
  /** One of two versions. Each run of its text says whether the other version lacks it. */
  interface Side {
    runs: [string, boolean][];
    keys: Record<string, unknown>;
    audience: Audience | null;
  }
  interface Edit {
    pool?: string;
    sides: [Side | null, Side | null];
    archived?: boolean;
    mark?: string | null;
  }
  interface Pair {
    entries: (Entry & { side: Side })[];
  }
  /** Each list has mine, and then theirs. */
  interface Conflict {
    id: string;
    cause: string;
    sides: Edit["sides"];
    authors: (string | null)[];
  }
  interface Waiting {
    id: string;
    pool: string;
    source: string;
    time: string;
    note: string;
    author: string;
    differences: Edit[];
    conflict: Conflict | null;
  }
  interface Change {
    id: string;
    time: string;
    source: string;
    authors: string[];
    action: string;
    pools: string[];
    renamed: string[] | null;
    edits: Edit[];
    more: number;
    can_undo: boolean;
    undo_rejects: boolean;
  }
  interface Proposal {
    text: string;
    project: string | null;
    why: string;
    candidates: string[];
  }

  /** `see` and `pool` say where the next step is taken. `id` and `text` say which of several changes was refused. */
  interface Refusal {
    message: string;
    see?: "" | "history" | "waiting" | "pools" | "loaded" | "archive";
    pool?: string;
    too_big?: boolean;
    out_of_date?: boolean;
    id?: string;
    text?: string;
  }
  /** The answer to every request that changes something. */
  interface Outcome {
    changes: string[];
    /** The decisions about waiting changes that can be reopened. */
    decisions?: string[];
    reopened?: number;
    /** As it is after the change. */
    entry?: Entry | null;
    /** What an add did to the entry that had its text already, as in "is now loaded". */
    repeated?: string;
    narrowed?: string[];
    notes?: string[];
    refusals?: Refusal[];
    /** Why a sync failed. */
    error?: string;
    /** The folder that was linked, and why the one that was typed has another project even so. */
    folder?: string;
    overruled_by?: string;
    /** The folders whose link can be undone. */
    links?: string[];
    /** How many entries were loaded, or found to be stale. */
    count?: number;
  }
  interface Shift {
    name: string;
    limit: number;
    before: number;
    after: number;
  }
  /** What a change would do. */
  interface Outlook {
    budgets: Shift[];
    refusals: Refusal[];
  }

  /** A button's label, and what it does. */
  type Step = [string, () => unknown];
  interface ChangeRequest {
    route: string;
    body: object;
    /** The entry's text, for a refusal to quote. */
    about?: string;
    describe(outcome: Outcome): string;
    nextSteps?(outcome: Outcome): Step[];
  }
  interface UndoRequest {
    route: "undo" | "reopen" | "undo-link";
    id: string;
  }
  interface Notice {
    text: string;
    undo: UndoRequest[];
    refusals?: Refusal[];
    entry?: Entry | null;
    steps?: Step[];
  }

  /** A fact as it is typed, with one cue or stop on each line. */
  interface Fact {
    text: string;
    topic: string;
    when: string;
    stop: string;
    until: string;
    audience?: Audience;
  }
  /** What the user is typing for one entry. `field` says which of the three values is open. */
  interface Draft {
    entry: Entry;
    field: "fact" | "paths" | "target";
    fact: Fact;
    /** Whether the user has picked the audience in `fact`, and not just left it as it was. */
    choseAudience?: boolean;
    paths: string;
    target: string;
  }
}
