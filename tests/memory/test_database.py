import sqlite3
import stat
import threading
from contextlib import closing

import pytest

from memory.errors import SaysoError
from memory.storage.database import Database, explain
from memory.storage.folder import DATABASE


def test_a_new_folder_is_private_and_can_be_opened_again(tmp_path):
    with closing(Database(tmp_path / "data")) as db:
        db.set_setting("key", "value")
        paths = (db.folder, *db.folder.iterdir())
        assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in paths} == {0}
    with closing(Database(tmp_path / "data")) as db:
        assert (db.setting("key"), db.value("PRAGMA journal_mode")) == ("value", "wal")


def test_a_database_from_a_newer_version_is_refused(tmp_path):
    with closing(Database(tmp_path)) as db:
        db.execute(
            "INSERT INTO _sqlite_migrations (migration_set, name, applied_at) VALUES ('sayso', 'm999', '')"
        )
    with pytest.raises(SaysoError, match="newer Sayso"):
        Database(tmp_path)


def test_a_corrupt_database_is_explained_and_left_alone(tmp_path):
    (tmp_path / DATABASE).write_bytes(b"junk" * 999)
    with pytest.raises(SaysoError, match="Restore a backup"):
        Database(tmp_path)
    assert (tmp_path / DATABASE).read_bytes() == b"junk" * 999


def test_a_file_is_no_data_folder(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SaysoError, match="as the data folder"):
        Database(tmp_path / "file")


def test_a_full_disk_is_explained_and_loses_nothing(tmp_path):
    with closing(Database(tmp_path)) as db:
        db.set_setting("kept", "yes")
        db.execute("PRAGMA max_page_count = 1")
        with pytest.raises(sqlite3.DatabaseError) as raised, db.transaction(), db.transaction():
            db.set_setting("large", "x" * 100_000)
        assert "Free some disk space" in str(explain(raised.value))
        assert (db.setting("kept"), db.setting("large")) == ("yes", None)


def test_an_inner_transaction_rolls_back_alone(tmp_path):
    with closing(Database(tmp_path)) as db:
        with db.transaction():
            db.set_setting("outer", "kept")
            with pytest.raises(ZeroDivisionError), db.transaction():
                db.set_setting("inner", "lost")
                raise ZeroDivisionError
        assert (db.setting("outer"), db.setting("inner")) == ("kept", None)


def test_closing_waits_for_another_threads_transaction(tmp_path):
    db, begun = Database(tmp_path / "data"), threading.Event()
    closer = threading.Thread(target=lambda: begun.wait() and db.close())
    closer.start()
    with db.transaction():
        begun.set()
        closer.join(0.2)
        assert closer.is_alive()
        db.set_setting("key", "kept")
    closer.join()
    with closing(Database(tmp_path / "data")) as reopened:
        assert reopened.setting("key") == "kept"


def test_closing_waits_for_another_threads_batch(tmp_path):
    db, waited = Database(tmp_path), []
    closer = threading.Thread(target=db.close)

    def close_meanwhile(number):
        if number == 2:
            closer.start()
            closer.join(0.2)
            waited.append(closer.is_alive())
        return number

    db.execute("SELECT 1").connection.create_function("meanwhile", 1, close_meanwhile)
    batches = db.batches(9, "SELECT meanwhile(value) FROM json_each(?)", [1, 2, 3])
    assert (next(batches), waited) == ([(1,), (2,), (3,)], [True])
    closer.join()
