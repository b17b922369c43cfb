from engine.machine import locks


def test_a_lock_has_one_holder_until_its_file_is_closed(tmp_path):
    path = tmp_path / "lock"
    assert not locks.is_locked(path)
    with locks.try_lock(path, seconds=0):
        assert locks.is_locked(path)
        assert locks.try_lock(path, seconds=0) is None
    assert not locks.is_locked(path)


def test_a_block_holds_the_lock_for_its_length(tmp_path):
    path = tmp_path / "lock"
    with locks.locked(path):
        assert locks.is_locked(path)
    assert not locks.is_locked(path)
