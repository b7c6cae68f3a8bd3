"""The cache of plans, threads and forks, and the package's tools."""

import concurrent.futures
import multiprocessing
import subprocess
import sys
import threading

import numpy as np
import pytest

import kiln
from kiln import _calls

A = np.random.default_rng(0).integers(-4, 5, (96, 160)).astype("f4")


def test_a_scalar_may_change_without_a_new_plan():
    kiln.configure()
    for alpha in 0.5, 0.25, -1.5:
        np.testing.assert_array_equal(kiln.elementwise("scale", A, alpha=alpha), alpha * A)
    assert len(_calls.cache) == 1


def test_a_number_that_is_no_scalar_gets_a_plan_of_its_own():
    q = A[None, None, :8, :16]
    results = [kiln.attention_fwd(q, q, q, softcap=cap).lse for cap in (0.5, 1.5, 0.5)]
    assert results[0].max() < 0.51 + np.log(8) < results[1].max()
    np.testing.assert_array_equal(results[0], results[2])


def test_integers_stay_exact_after_a_fractional_scalar():
    x = np.int64([2**60 + 1])
    kiln.elementwise("scale", x, alpha=0.5)
    assert kiln.elementwise("scale", x, alpha=1e30)[0] == 2**63 - 1
    assert kiln.elementwise("scale", x, alpha=2.0)[0] == 2**61 + 2
    test_a_scalar_may_change_without_a_new_plan()


def test_the_cache_keeps_to_its_bound():
    kiln.configure(most_plans=8)
    for size in range(1, 40):
        assert kiln.reduce(np.ones(size, "f4")) == size
    assert len(_calls.cache) == 8
    with pytest.raises(ValueError, match="most_plans is -1"):
        kiln.configure(most_plans=-1)


def test_options_reach_the_planner():
    q = A[None, None, :, :64]
    device, problem = kiln.registry.Device.open("cpu"), kiln.registry.Problem("gemm a=f32:96x160 b=f32:160x96")
    assert device.plan(problem).workspace_bytes > 0 == device.plan(problem, options=kiln.registry.Options(max_workspace=0)).workspace_bytes
    kiln.configure(max_workspace=0)
    with pytest.raises(ValueError, match="workspace"):
        kiln.attention_bwd(q, q, q, q, q, q[..., 0])


def test_threads_share_plans_while_they_are_evicted():
    kiln.configure(most_plans=2)

    def work(rows):
        return all(np.array_equal(kiln.gemm(A[:rows], A.T), A[:rows] @ A.T) for _ in range(20))

    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        assert all(pool.map(work, range(1, 96, 5)))


def test_other_threads_go_on_during_a_run():
    a, d, running, seen = np.ones((1024, 1024), "f4"), np.zeros((1024, 1024), "f4"), threading.Event(), []
    kiln.run("gemm", a=a, b=a, d=d)
    thread = threading.Thread(target=lambda: running.wait() and seen.append(True))
    # Python then switches threads only where one gives up the GIL.
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        thread.start()
        running.set()
        for _ in range(200):
            if not seen:
                kiln.run("gemm", a=a, b=a, d=d)
        assert seen
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def product_is_right(rows):
    return np.array_equal(kiln.gemm(A[:rows], A.T), A[:rows] @ A.T)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_runs_old_plans_and_new_ones():
    assert product_is_right(96)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert all(pool.map_async(product_is_right, [96, 95, 40]).get(120))


def test_explain_takes_a_line_or_a_call():
    pick = kiln.registry.Device.open("cpu").plan(kiln.registry.Problem("gemm a=f32:512x512 b=f32:512x512")).instance
    assert pick in kiln.explain("gemm a=f32:512x512 b=f32:512x512", device="cpu")
    assert "b=f32:160x96@1,0" in kiln.explain("gemm", a=A, b=A.T)
    kiln.configure(max_workspace=0)
    assert kiln.explain("gemm", a=A, b=A.T).endswith("it runs on gemm_cpu_general.\n")
    with pytest.raises(ValueError, match="disagree on K"):
        kiln.explain("gemm", a=A, b=A)


def test_what_is_recorded_can_be_tuned_and_is_then_used(tmp_path):
    kiln.gemm(A, A.T)
    with kiln.record() as problems:
        kiln.gemm(A, A.T, alpha=1.5)
        kiln.gemm(A, A.T)
        kiln.elementwise("relu", A)
    kiln.elementwise("gelu", A)
    assert [line.split()[0] for line in problems] == ["gemm", "elementwise"]
    problems.save(tmp_path / "work load.txt")
    listed = subprocess.run(
        [sys.executable, "-m", "kiln", "workload", tmp_path / "work load.txt"], capture_output=True, text=True, check=True
    )
    assert len(listed.stdout.splitlines()) >= 2 and "gemm" in listed.stdout
    try:
        results = kiln.tune(problems, tmp_path / "tuning.yaml", top=2)
        assert len(results) == 2 and results[0]["winner"] in (tmp_path / "tuning.yaml").read_text()
        assert "tuning" in kiln.explain("gemm", a=A, b=A.T).split("layer")[1].splitlines()[0]
        (tmp_path / "bad.yaml").write_text("format: [")
        with pytest.raises(ValueError, match="bad.yaml"):
            kiln.use_tuning(tmp_path / "bad.yaml")
        (tmp_path / "general.yaml").write_text((tmp_path / "tuning.yaml").read_text().replace(results[0]["winner"], "gemm_cpu_general"))
        kiln.use_tuning(tmp_path / "general.yaml")
        assert _calls.device_named("cpu").plan(kiln.registry.Problem(next(iter(problems)))).instance == "gemm_cpu_general"
    finally:
        kiln.use_tuning(None)


def test_a_packs_op_needs_no_new_code(build):
    x, index = A[0], np.int64([5, 0, 5])
    with pytest.raises(ValueError, match="unknown op"):
        kiln.run("gemm_take", x=x, indices=index)
    with pytest.raises(OSError, match="absent.so"):
        kiln.load_pack(build / "absent.so")
    kiln.load_pack(build / "lib/take_pack.so")
    np.testing.assert_array_equal(kiln.run("gemm_take", x=x, indices=index), x[index])
    assert "gemm_take_" in kiln.explain("gemm_take", x=x, indices=index)
