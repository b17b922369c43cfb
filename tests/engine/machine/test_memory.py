"""The memory guard knows of a container's limit, and of Slurm's."""

import pytest

from engine import UserError
from engine.machine import memory

MB = 10**6


@pytest.fixture
def groups(monkeypatch, tmp_path, write):
    monkeypatch.setattr(memory, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(memory, "CGROUPS", tmp_path / "groups")

    def lay_out(own, contents):
        write(own, "own")
        for name, content in contents.items():
            write(f"{content}\n", f"groups/{name}")

    return lay_out


def version_2(folder, limit):
    statistics = f"anon {100 * MB}\nactive_file {50 * MB}\ninactive_file {150 * MB}"
    return {
        f"{folder}memory.max": limit,
        f"{folder}memory.current": 300 * MB,
        f"{folder}memory.stat": statistics,
    }


VERSION_1 = {
    "memory/memory.limit_in_bytes": 500 * MB,
    "memory/memory.usage_in_bytes": 300 * MB,
    "memory/memory.stat": f"total_active_file {50 * MB}\ntotal_inactive_file {150 * MB}",
}


@pytest.mark.parametrize(
    ("own", "contents"),
    [
        ("0::/\n", version_2("", 500 * MB)),
        ("0::/slurm/job/step\n", version_2("slurm/job/", 500 * MB) | version_2("slurm/job/step/", "max")),
        ("5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n", VERSION_1),
    ],
    ids=["a container", "a parent's limit", "version 1"],
)
def test_a_control_groups_limit_counts_and_its_cached_files_do_not(groups, own, contents):
    groups(own, contents)
    memory.require_memory(390 * MB, "This does not fit.", "", mapped=600 * MB)
    with pytest.raises(UserError, match="needs about 410 MB, and 400 MB is free"):
        memory.require_memory(410 * MB, "This does not fit.", "")


@pytest.mark.parametrize(
    "allowance", [{"SLURM_MEM_PER_NODE": "200"}, {"SLURM_MEM_PER_CPU": "100", "SLURM_CPUS_ON_NODE": "2"}]
)
def test_a_slurm_jobs_allowance_counts(monkeypatch, allowance):
    memory.require_memory(220 * MB, "This does not fit.", "")
    for name, value in allowance.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(UserError, match="needs about 220 MB"):
        memory.require_memory(220 * MB, "This does not fit.", "")
