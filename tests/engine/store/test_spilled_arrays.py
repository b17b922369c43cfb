import numpy as np
import psutil

from engine.store.files import SpilledArrays


def test_an_array_that_is_let_go_gives_its_disk_back(tmp_path):
    spilled = SpilledArrays(tmp_path)
    files_before = psutil.Process().num_fds()
    array = spilled.spill(np.arange(2_000_000))
    spilled.release()
    assert array[-1] == 1_999_999
    assert psutil.Process().num_fds() == files_before + 1

    del array
    assert psutil.Process().num_fds() == files_before
