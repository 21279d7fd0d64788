import fcntl
import json
import resource
import shlex
import signal
import subprocess
import time

import pytest
from program import ENVIRONMENT, JOBS, MARKET, PROGRAM, numbers_of, run_ulam

HEADER = "id,type,underlying,option,strike,expiry,average,fixings,spot,vol,rate\n"


def asians(count, vol=0.2):
    return HEADER + "".join(
        f"A{i},asian,U{i},call,100,1,arithmetic,252,100,{vol},0.03\n" for i in range(count)
    )


def stopped_at_the_end(line, checkpoint):
    """A job whose results cannot be written leaves a checkpoint with all its work."""
    with open("/dev/full", "w") as full:
        assert run_ulam(f"{line} --checkpoint {checkpoint}", stdout=full).returncode == 3
    return checkpoint.read_bytes()


@pytest.fixture
def job(tmp_path):
    (tmp_path / "book.csv").write_text(asians(12))
    return f"price {tmp_path}/book.csv --device cpu --paths 256 --format json"


@pytest.mark.parametrize(
    "line",
    [f"{job} {MARKET}" for job in JOBS]
    + ["pnl data/exotics.csv --from data/market.json --to data/market_next_day.json --paths 512"],
)
def test_a_job_cut_off_anywhere_resumes_to_the_same_bits(line, tmp_path):
    line += " --format json"
    right = numbers_of(run_ulam(line))
    checkpoint = tmp_path / "kept"
    whole = stopped_at_the_end(line, checkpoint)
    for kept in (whole, whole[: len(whole) * 2 // 3]):
        checkpoint.write_bytes(kept)
        resumed = run_ulam(f"{line} --checkpoint {checkpoint}")
        assert numbers_of(resumed) == right
        assert "resuming" in resumed.stderr
        assert not checkpoint.exists()


def test_work_that_was_kept_is_not_done_again(job, tmp_path):
    checkpoint = tmp_path / "kept"
    stopped_at_the_end(job, checkpoint)
    written = checkpoint.stat().st_mtime_ns
    stopped_at_the_end(job, checkpoint)
    assert checkpoint.stat().st_mtime_ns == written


def test_a_damaged_record_is_worked_out_again(job, tmp_path):
    checkpoint = tmp_path / "kept"
    whole = stopped_at_the_end(job, checkpoint)
    checkpoint.write_bytes(whole[:-400] + bytes(b ^ 1 for b in whole[-400:]))
    assert numbers_of(run_ulam(f"{job} --checkpoint {checkpoint}")) == numbers_of(run_ulam(job))


def test_each_signal_leaves_no_output_and_a_job_that_resumes(tmp_path):
    (tmp_path / "book.csv").write_text(asians(150))
    checkpoint, output = tmp_path / "kept", tmp_path / "out.json"
    line = f"price {tmp_path}/book.csv --device cpu --threads 1 --paths 8192 --format json"
    kept = f"{line} --checkpoint {checkpoint} -o {output}"
    for stop in (signal.SIGTERM, signal.SIGINT, signal.SIGKILL):
        checkpoint.unlink(missing_ok=True)
        process = subprocess.Popen(
            [PROGRAM, *shlex.split(kept)],
            env=ENVIRONMENT,
            # A shell's background jobs ignore Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        while process.poll() is None and not (
            checkpoint.exists() and b" of 150:" in checkpoint.read_bytes()
        ):
            time.sleep(0.001)
        process.send_signal(stop)
        assert process.wait() == -stop
        assert {file.name for file in tmp_path.iterdir()} == {"book.csv", "kept"}
    assert "resuming" in run_ulam(kept).stderr
    assert json.loads(output.read_text()) | {"run": None} == numbers_of(run_ulam(line))


def test_another_jobs_checkpoint_is_refused_and_kept(job, tmp_path):
    checkpoint = tmp_path / "kept"
    whole = stopped_at_the_end(job, checkpoint)

    def refusal(line):
        result = run_ulam(f"{line} --checkpoint {checkpoint}")
        assert (result.returncode, result.stdout, checkpoint.read_bytes()) == (2, "", whole)
        return result.stderr

    assert "--seed=2" in refusal(f"{job} --seed 2")
    with checkpoint.open() as other_run:
        fcntl.flock(other_run, fcntl.LOCK_EX)
        assert "in use" in refusal(job)
    (tmp_path / "book.csv").write_text(asians(12, vol=0.3))
    assert "book.csv with SHA-256" in refusal(job)


def test_no_other_file_is_taken_for_a_checkpoint(job, tmp_path):
    (tmp_path / "notes").write_text("mine")
    for options, cause in [
        (f"--checkpoint {tmp_path}/notes", "not a checkpoint"),
        (f"--checkpoint {tmp_path}/book.csv", "is an input"),
        (f"--checkpoint {tmp_path}/out -o {tmp_path}/out", "same place"),
        ("--checkpoint /dev/null", "not a regular file"),
    ]:
        result = run_ulam(f"{job} {options}")
        assert (result.returncode, cause in result.stderr) == (2, True), result.stderr
    assert (tmp_path / "notes").read_text() == "mine"
    assert (tmp_path / "book.csv").read_text() == asians(12)


def test_a_checkpoint_that_cannot_grow_is_an_error_and_keeps_what_it_has(job, tmp_path):
    line = f"{job} --checkpoint {tmp_path}/kept"
    full = run_ulam(
        line, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
    )
    assert (full.returncode, "writing failed" in full.stderr) == (3, True)
    resumed = run_ulam(line)
    assert "resuming" in resumed.stderr
    assert numbers_of(resumed) == numbers_of(run_ulam(job))
