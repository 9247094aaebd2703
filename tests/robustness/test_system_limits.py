"""The thread pool and the allocator's cache follow the limits that the process is given."""

import pytest

from languages.toolchains import ROOT, run
from robustness.child import needs_plain_memory, output_of

MIB = 2**20
CGROUP_VERSIONS = {
    "v2": {
        "proc/self/cgroup": "0::/pod/container\n",
        "sys/fs/cgroup/pod/container/memory.max": "max\n",
        "sys/fs/cgroup/pod/memory.max": f"{256 * MIB}\n",
        "sys/fs/cgroup/pod/cpu.max": "50000 100000\n",
    },
    "v1": {
        "proc/self/cgroup": "4:memory:/job\n3:cpu,cpuacct:/job\n",
        "sys/fs/cgroup/memory/job/memory.limit_in_bytes": f"{256 * MIB}\n",
        "sys/fs/cgroup/cpu/job/cpu.cfs_quota_us": "50000\n",
        "sys/fs/cgroup/cpu/job/cpu.cfs_period_us": "100000\n",
    },
}


@needs_plain_memory
@pytest.mark.parametrize("version", CGROUP_VERSIONS)
def test_cgroup_limits_bound_cache_and_threads(version, tmp_path):
    for name, text in CGROUP_VERSIONS[version].items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    shim = tmp_path / "redirect.so"
    run("cc", "-shared", "-fPIC", ROOT / "tests/robustness/redirect_cgroup.c", "-o", shim)
    program = """
        get_cached_mib = lambda: torch._C.memory_stats()["cached_bytes"] >> 20
        [torch.empty(2**20) for _ in range(25)]
        after_release = get_cached_mib()
        large = torch.empty(2**25)
        print(after_release, get_cached_mib(), torch.get_num_threads())
    """
    settings = {"RUSHLIGHT_NUM_THREADS": "", "OMP_NUM_THREADS": "", "CGROUP_FIXTURE": str(tmp_path)}
    assert output_of(program, LD_PRELOAD=str(shim), **settings) == "32 0 1"


@pytest.mark.parametrize(
    ("rushlight_value", "openmp_value", "expected"),
    [("", "1", 1), ("", "7", 7), ("", "5,2", 5), ("3", "7", 3), ("", "0", None), ("", "x", None)],
)
def test_environment_sets_thread_count(rushlight_value, openmp_value, expected):
    program = "print(torch.get_num_threads())"
    settings = {"RUSHLIGHT_NUM_THREADS": rushlight_value, "OMP_NUM_THREADS": openmp_value}
    actual = output_of(program, **settings)
    assert actual == str(expected or output_of(program, **dict.fromkeys(settings, "")))
