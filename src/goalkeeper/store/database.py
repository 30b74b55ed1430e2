"""The SQLite file: opening, migrating, transactions, and failures put into words."""

from __future__ import annotations

import os
import sqlite3

from goalkeeper.core.errors import GoalkeeperError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

FORMAT_VERSION = 1
_BUSY_SECONDS = 20
_SMALL_LOG_BYTES = 1 << 19
_HEADER = b"SQLite format 3\0"
# Closing a file drops the process's every lock on it, so we look at each only before SQLite has opened it.
_checked: set[str] = set()
# Python closes a connection that nothing refers to.
_left_open: list[sqlite3.Connection] = []


class StoreError(GoalkeeperError):
    """The state file can't be read or written."""


class Database:
    """Use it as a context manager for a transaction. Transactions nest."""

    def __init__(self, path: str) -> None:
        self.path = path
        self._depth = 0
        try:
            if path not in _checked:
                self._check_file()
                _checked.add(path)
            self._connection = sqlite3.connect(
                self._address(), timeout=_BUSY_SECONDS, isolation_level=None, uri=True
            )
        except (OSError, sqlite3.Error) as error:
            raise self._explain(error) from error
        if self._version() != FORMAT_VERSION:
            self._migrate()
        self.run("PRAGMA synchronous = NORMAL")

    def run(self, statement: str, values: Sequence[object] = ()) -> list[Any]:
        try:
            return self._connection.execute(statement, values).fetchall()
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise  # our bug, not the file's fault
        except sqlite3.Error as error:
            raise self._explain(error) from error

    def close(self) -> None:
        self._connection.close()

    def leave_open(self) -> None:
        """Instead of `close`, before `os._exit`, when another hook is soon to follow.

        Closing moves the write-ahead log into the file and waits for the disk, twice. All that is
        committed is safe in the log as well, so that can wait until the log has grown.
        """
        log = self.path + "-wal"
        if os.path.exists(log) and os.path.getsize(log) < _SMALL_LOG_BYTES:
            _left_open.append(self._connection)
        else:
            self.close()

    def __enter__(self) -> None:
        if not self._depth:
            self.run("BEGIN IMMEDIATE")
        self._depth += 1

    def __exit__(self, error_type: object, *_: object) -> None:
        self._depth -= 1
        if self._depth:
            return
        try:
            if error_type is None:
                self.run("COMMIT")
        finally:
            self._connection.rollback()

    def _check_file(self) -> None:
        """Make sure that it is a database before SQLite, which takes an empty file for one, writes to it."""
        log = self.path + "-wal"
        had_log = os.path.exists(log)
        if not os.path.exists(self.path):
            if had_log:
                # It belongs to a file that was moved away, and SQLite would replay it into the new one.
                os.replace(log, log + ".orphan")
            self._create()
        with open(self.path, "rb", buffering=0) as file:
            if file.read(len(_HEADER)) != _HEADER:
                raise sqlite3.DatabaseError("file is not a database")

    def _create(self) -> None:
        """Private from its first moment, and never seen half made by a hook that starts beside us."""
        from contextlib import closing, suppress

        os.makedirs(os.path.dirname(self.path), mode=0o700, exist_ok=True)
        draft = f"{self.path}.{os.urandom(4).hex()}"
        os.close(os.open(draft, os.O_CREAT | os.O_EXCL, 0o600))
        try:
            with closing(sqlite3.connect(draft)) as connection:
                connection.execute("PRAGMA journal_mode = WAL")
            with suppress(FileExistsError):
                os.link(draft, self.path)
        finally:
            os.remove(draft)

    def _address(self) -> str:
        escaped = self.path.replace("%", "%25").replace("?", "%3F").replace("#", "%23")
        # Even to read, SQLite would create the log, and an agent's sandbox doesn't let it.
        frozen = not os.access(os.path.dirname(self.path), os.W_OK) and not os.path.exists(self.path + "-wal")
        return f"file:{escaped}" + "?immutable=1" * frozen

    def _version(self) -> int:
        version: int = self.run("PRAGMA user_version")[0][0]
        if version > FORMAT_VERSION:
            raise StoreError(f"The state file {self.path} is from a newer goalkeeper. Upgrade this one.")
        return version

    def _migrate(self) -> None:
        from goalkeeper.store.migrations import MIGRATIONS

        with self:
            # Another hook may have got here first, so look again under the lock.
            for migration in MIGRATIONS[self._version() :]:
                for statement in migration:
                    self.run(statement)
            self.run(f"PRAGMA user_version = {len(MIGRATIONS)}")

    def _explain(self, error: OSError | sqlite3.Error) -> StoreError:
        if type(error) is sqlite3.DatabaseError:
            return StoreError(
                f"The state file {self.path} is corrupt ({error}) and was left as it is. "
                "Restore it, or move it away to start afresh."
            )
        cause = error.strerror if isinstance(error, OSError) else error
        return StoreError(f"Can't write the state file {self.path}: {cause}.")
