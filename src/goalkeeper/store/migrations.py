"""The schema, as numbered steps. Add steps at the end and never change a released one."""

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        # `record` is the whole goal as JSON. The other columns repeat what goals are looked up by.
        """CREATE TABLE goals (
            id TEXT PRIMARY KEY,
            project BLOB NOT NULL,
            root BLOB NOT NULL,
            status TEXT NOT NULL,
            process TEXT,
            conversation TEXT,
            created_at REAL NOT NULL,
            updated_at REAL NOT NULL,
            record TEXT NOT NULL
        )""",
        "CREATE UNIQUE INDEX one_goal_per_driver ON goals (process, conversation)",
        "CREATE INDEX goals_by_project ON goals (project, status)",
        "CREATE INDEX goals_by_root ON goals (root, status)",
        """CREATE TABLE ledger (
            seq INTEGER PRIMARY KEY,
            goal TEXT NOT NULL REFERENCES goals ON DELETE CASCADE,
            at REAL NOT NULL,
            kind TEXT NOT NULL,
            text TEXT NOT NULL,
            data TEXT NOT NULL
        )""",
        "CREATE INDEX ledger_by_goal ON ledger (goal, seq)",
        """CREATE TRIGGER ledger_is_append_only BEFORE UPDATE ON ledger
           BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END""",
        # A goal's working data by key: requests counted, things seen, commands run, its baseline.
        """CREATE TABLE shelf (
            goal TEXT NOT NULL,
            key TEXT NOT NULL,
            value BLOB NOT NULL,
            PRIMARY KEY (goal, key)
        )""",
        # `scope` is a project's path, or empty for all projects.
        """CREATE TABLE config (
            scope BLOB NOT NULL,
            name TEXT NOT NULL,
            value TEXT NOT NULL,
            PRIMARY KEY (scope, name)
        )""",
        "CREATE TABLE prices (model TEXT PRIMARY KEY, rates TEXT NOT NULL, looked_up_at REAL NOT NULL)",
    ),
)
