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

  interface Pool {
    name: string;
    kind: "global" | "user" | "project";
    chars: number;
    limit: number;
    entries: number;
    archived: number;
    folders: string[];
    bridges: { repository: string; upstream: string; synced: string; error: string }[];
    error?: string;
    archive_error?: string;
  }
  interface Overview {
    pools: Pool[];
    waiting: number;
    when_full: "refuse" | "archive";
    program: string;
  }
  interface Concern {
    kind: "broken" | "waiting" | "full" | "blocked" | "stale" | "folder" | "bridge" | "settings";
    pool: string | null;
    message: string;
  }
  interface Entry {
    pool: string;
    id: string;
    seen: string;
    text: string;
    updated: string;
    private: boolean;
    archived: boolean;
    paths: string[];
    remarks: { kind: "blocked" | "stale" | "held" | "private"; message: string }[];
  }
  interface Edit {
    pool?: string;
    before: string | null;
    after: string | null;
    archived?: boolean;
    mark?: string;
    is_private?: boolean;
  }
  interface Waiting {
    id: string;
    pool: string;
    source: string;
    time: string;
    note: string;
    author: string;
    edits: Edit[];
    details: Record<string, unknown>[];
  }
  interface Change {
    id: string;
    time: string;
    source: string;
    action: string;
    pools: string[];
    renamed: string[] | null;
    edits: Edit[];
    more: number;
    can_undo: boolean;
  }
  interface Proposal {
    text: string;
    project: string | null;
    why: string;
    candidates: string[];
  }

  /** The answer to every request that changes something. */
  interface Outcome {
    changes: string[];
    overflowed?: boolean;
    /** What an add did to the entry that had its text already, as in "is now loaded". */
    repeated?: string;
    refused?: string[];
  }
  interface TriageOutcome extends Outcome {
    budgets: { name: string; limit: number; before: number; after: number }[];
    archived: string[];
  }

  /** What the user is typing for one entry. It outlives the entry's row, so that no reload can lose it. */
  interface Draft {
    entry: Entry;
    field: "text" | "paths" | "pool";
    value: string;
  }
  interface Notice {
    text: string;
    problems: string[];
    changes: string[];
    byKeyboard?: boolean;
  }
}
