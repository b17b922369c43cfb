import numpy as np
import psutil

from engine.store.parking import Parking


def test_an_array_that_is_let_go_gives_its_disk_back(tmp_path):
    parking = Parking(tmp_path)
    files_before = psutil.Process().num_fds()
    parked = parking.park(np.arange(2_000_000))
    parking.release()
    assert parked[-1] == 1_999_999
    assert psutil.Process().num_fds() == files_before + 1

    del parked
    assert psutil.Process().num_fds() == files_before
