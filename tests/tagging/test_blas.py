import os
import subprocess
import sys

from threadpoolctl import threadpool_info, threadpool_limits

from nerwin.tagging.blas import one_blas_thread


def test_blas_has_one_thread_while_we_work_and_its_own_number_afterwards(monkeypatch):
    def threads():
        return {pool["num_threads"] for pool in threadpool_info() if "numpy" in pool["filepath"]}

    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # too late: numpy is imported
    with threadpool_limits(2):
        before = threads()
        with one_blas_thread:
            with one_blas_thread:
                pass
            assert threads() <= {1}
        assert threads() == before


def test_the_command_limits_a_blas_that_ignores_its_variables():
    script = """if True:
        import os
        from nerwin.tagging import blas
        blas.one_blas_thread.for_good()
        assert "MKL_NUM_THREADS" not in os.environ  # PyTorch would obey it
        import numpy, threadpoolctl
        blas._blas_name = lambda: "mkl"
        threadpoolctl.threadpool_limits(2)
        with blas.one_blas_thread:
            assert all(pool["num_threads"] == 1 for pool in threadpoolctl.threadpool_info())
    """
    environment = {name: value for name, value in os.environ.items() if "_THREADS" not in name}
    assert subprocess.run([sys.executable, "-c", script], env=environment, check=False).returncode == 0
