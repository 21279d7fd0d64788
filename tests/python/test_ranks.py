import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from program import JOBS, MARKET, PROGRAM

ENVIRONMENT = os.environ | {
    "LD_PRELOAD": "",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_pml": "ob1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


@pytest.fixture(autouse=True)
def needs_mpi():
    if not (shutil.which("mpirun") and PROGRAM.with_name("libulam_mpi.so").exists()):
        pytest.exit("Skipped: no MPI", returncode=77)


def a_rank_each(first, second):
    """Open MPI 5.0.7's mpirun crashes on its own form for this, `-n 1 A : -n 1 B`."""
    script = f"if [ $OMPI_COMM_WORLD_RANK = 0 ]; then {first}; else {second}; fi"
    return f"mpirun -n 2 sh -c {shlex.quote(script)}"


def run(line, **environment):
    # The limit is there to turn a hang into a failure.
    return subprocess.run(
        shlex.split(line),
        capture_output=True,
        text=True,
        env=ENVIRONMENT | environment,
        timeout=300,
    )


@pytest.mark.parametrize("job", JOBS)
def test_one_two_and_three_ranks_give_what_one_process_does(job):
    results = []
    for ranks in None, 1, 2, 3:
        done = run(
            f"{f'mpirun -n {ranks}' if ranks else ''} {PROGRAM} {job} {MARKET} --format json"
        )
        assert done.returncode == 0, done.stderr
        results.append(json.loads(done.stdout))
        assert results[-1].pop("run").get("ranks") == ranks
    assert all(result == results[0] for result in results)


def test_a_rank_that_is_bound_to_one_core_says_how_to_get_them_all():
    if len(os.sched_getaffinity(0)) == 1:
        pytest.skip("there is one core")
    job = f"{PROGRAM} price data/vanillas.csv --device cpu --format json"
    bound = run(f"mpirun -n 1 --bind-to hwthread {job}")
    assert "1 thread" in bound.stdout and "--bind-to none" in bound.stderr
    free = run(f"mpirun -n 1 --bind-to none {job}")
    assert f"{len(os.sched_getaffinity(0))} threads" in free.stdout and "bound" not in free.stderr


def test_ranks_keep_off_a_card_that_is_nearly_full():
    driver = PROGRAM.with_name("failing_driver")
    if not driver.exists():
        pytest.skip("no CUDA toolkit")
    job = f"{PROGRAM} price data/vanillas.csv --paths 2^28 --rng philox --threads 1 --format json"
    done = run(f"mpirun -n 2 {job}", LD_LIBRARY_PATH=str(driver), FREE_MIB="100")
    assert json.loads(done.stdout)["run"]["device_reason"].endswith("the card is full")


def test_ranks_resume_from_the_first_ones_checkpoint(tmp_path):
    job = f"{PROGRAM} {JOBS[0]} {MARKET} --format csv"
    shared = f"mpirun -n 2 {job} --checkpoint {tmp_path}/kept"
    assert run(f"{shared} -o /dev/full").returncode == 3
    whole = (tmp_path / "kept").read_bytes()
    (tmp_path / "kept").write_bytes(whole[: len(whole) * 2 // 3])
    alone = run(f"{job} --checkpoint {tmp_path}/kept")
    assert alone.returncode == 2 and "was made on 2 " in alone.stderr
    resumed = run(shared)
    assert "resuming" in resumed.stderr
    assert resumed.stdout == run(job).stdout


def test_only_the_first_rank_writes_and_a_refusal_is_said_once(tmp_path):
    book = tmp_path / "book.csv"
    book.write_text(
        "type,underlying,strike,expiry\nforward,ACME,90,1\nforward,NONE,90,1\nforward,BOLT,80,2\n"
    )
    done = run(
        f"mpirun -n 3 {PROGRAM} price {book} {MARKET} "
        f"-o {tmp_path}/out.csv --report {tmp_path}/out.html"
    )
    assert done.returncode == 1
    assert done.stderr.count("NONE") == 1
    assert sorted(file.name for file in tmp_path.iterdir()) == ["book.csv", "out.csv", "out.html"]
    assert (tmp_path / "out.csv").read_text() == run(
        f"{PROGRAM} price {book} {MARKET} --format csv"
    ).stdout


def test_a_fault_that_all_share_is_said_once():
    done = run(f"mpirun -n 3 {PROGRAM} price absent.csv")
    assert done.returncode == 2
    assert done.stderr.count("absent.csv") == 1


def test_one_rank_that_fails_ends_the_job_with_its_cause(tmp_path):
    # Only the second rank lacks the script, which the book names.
    (tmp_path / "book.csv").write_text(
        "type,script_file,underlying,expiry\nscript,a.payoff,ACME,1\n" + 2 * "stock,,ACME,\n"
    )
    for folder in "first", "second":
        (tmp_path / folder).mkdir()
    (tmp_path / "first/a.payoff").write_text("on expiry: pay spot end")
    data = Path("data").resolve()
    job = f"{PROGRAM} price {tmp_path}/book.csv --market {data}/market.json"
    done = run(a_rank_each(f"cd {tmp_path}/first; {job}", f"cd {tmp_path}/second; {job}"))
    assert (done.returncode, done.stdout) == (3, "")
    assert "has come to other numbers" in done.stderr

    job = f"{PROGRAM} risk {data}/risk/book.csv --market {data}/market.json --history h.csv"
    shutil.copy("data/risk/history.csv", tmp_path / "first/h.csv")
    done = run(a_rank_each(f"cd {tmp_path}/first; {job}", f"cd {tmp_path}/second; {job}"))
    assert (done.returncode, done.stdout) == (2, "")
    assert "rank 1 has " in done.stderr and "h.csv differs, or is absent" in done.stderr


def test_ranks_with_other_commands_run_a_job_each(tmp_path):
    job = f"{PROGRAM} price data/vanillas.csv --format csv --seed"
    done = run(a_rank_each(f"{job} 1 -o {tmp_path}/1", f"{job} 2 -o {tmp_path}/2"))
    assert done.returncode == 0
    for seed in "12":
        assert (tmp_path / seed).read_text() == run(f"{job} {seed}").stdout


def test_one_command_on_other_files_is_refused_unless_the_jobs_are_separate(tmp_path):
    for spot in "12":
        (tmp_path / spot).mkdir()
        (tmp_path / spot / "book.csv").write_text(f"type,underlying,spot\nstock,A,{spot}\n")
    job = f"{PROGRAM} price book.csv"
    line = a_rank_each(f"cd {tmp_path}/1; {job}", f"cd {tmp_path}/2; {job}")
    done = run(line)
    assert done.returncode == 2 and "ULAM_MPI=0" in done.stderr
    assert run(line, ULAM_MPI="0").stdout.count("std_error") == 2


def test_a_launcher_that_mpi_does_not_know_is_an_error():
    done = run(f"{PROGRAM} price data/vanillas.csv", PMI_SIZE="4")
    assert (done.returncode, done.stdout) == (3, "")
    assert "one of 4 ranks" in done.stderr
