import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import fedpm
from fedpm.cli.main import COMMANDS
from fedpm.demo.generator import generate_sites
from fedpm.simulation.filters import warn_of_stray_names
from fedpm.simulation.sites import read_sites
from fedpm_shared.results.folder import read_folder
from fedpm_shared.settings.reading import ReadOptions
from fedpm_shared.settings.training import TrainSettings

QUICK = ["--population", "8", "--generations", "3"]


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")
    for site, frame in generate_sites(300).items():
        frame.write_csv(folder / f"{site}.csv")
    return sorted(folder.iterdir())


def modules_after(*arguments):
    code = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr));"
        "from fedpm.cli.main import main; main()"
    )
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())


def test_help_imports_nothing_heavy():
    assert not modules_after("--help") & {"numpy", "polars", "pydantic", "flwr", "rich"}


@pytest.mark.parametrize("command", COMMANDS)
def test_each_commands_help_is_light(command):
    assert not modules_after(command, "--help") & {"torch", "numba", "flwr"}


def test_discovery_and_inspect_never_import_torch_or_pm4py(logs, tmp_path):
    discovering = modules_after("simulate", "discover", *logs, "--out", tmp_path / "out", *QUICK)
    assert "flwr" in discovering
    assert not (discovering | modules_after("inspect", logs[0])) & {"torch", "pm4py"}


def test_predict_never_imports_torch(logs, tmp_path):
    fedpm.train(logs, out=tmp_path / "model", rounds=1, progress=False)
    modules = modules_after("predict", tmp_path / "model", logs[0], "--out", tmp_path / "next.csv")
    assert "numba" in modules
    assert "torch" not in modules


def test_the_command_and_the_function_give_the_same_bytes(cli, logs, tmp_path):
    done = cli("simulate", "discover", *logs, "--out", tmp_path / "out", "--seed", 3, *QUICK)
    assert str(tmp_path / "out" / "report.html") in done.stdout
    found = fedpm.discover(logs[::-1], seed=3, population=8, generations=3, progress=False)
    assert read_folder(tmp_path / "out") == found.outcome.files()
    assert fedpm.load(tmp_path / "out").selected.relevance == found.selected.relevance
    assert found.result.participants == [log.stem for log in logs]


def test_a_trained_predictor_survives_saving(logs, tmp_path):
    trained = fedpm.train(logs[0], split=3, rounds=2, progress=False)
    trained.save(tmp_path / "out")
    stored = json.loads((tmp_path / "out" / "result.json").read_text())
    assert (stored["format"], stored["kind"], len(stored["rounds"])) == (1, "train", 2)
    assert stored["participants"] == ["site-1", "site-2", "site-3"]
    assert fedpm.load(tmp_path / "out").predict(logs[1]).equals(trained.predict(logs[1]))

    own = trained.predictor.personalize(logs[1], epochs=1)
    own.save(tmp_path / "own")
    assert fedpm.load(tmp_path / "own").predict(logs[1]).equals(own.predictor.predict(logs[1]))


def test_the_public_list_matches_in_any_letter_case_but_must_match(logs):
    names = [name.upper() for name in fedpm.inspect(logs[0]).activities]
    trained = fedpm.train(logs, epsilon=100, activities=names, rounds=2, progress=False)
    # With no name matched it would be about 0.1. The noise is not seeded.
    assert trained.result.metrics.federated.accuracy > 0.3
    with pytest.raises(fedpm.InputError, match="lists none of the logs' activities"):
        fedpm.train(logs, epsilon=100, activities=["Bestellung"], progress=False)


def test_logs_may_come_from_a_glob(logs):
    found = fedpm.discover(logs[0].parent.glob("*.csv"), max_size=30, progress=False)
    assert found.result.participants == [log.stem for log in logs]


@pytest.mark.parametrize("names", [["", "a"], [1, "1"]])
def test_no_site_is_lost_to_its_name(logs, names):
    with pytest.raises(fedpm.InputError, match="empty or repeated"):
        fedpm.discover(dict.fromkeys(names, logs[0]))


def test_logs_with_one_file_name_are_different_sites(logs, caplog):
    found = fedpm.discover([logs[0], logs[0]], population=4, generations=1, progress=False)
    assert found.result.participants == [f"{logs[0].stem} (1)", f"{logs[0].stem} (2)"]
    assert "given 2 times" in caplog.text


def test_a_named_column_applies_to_the_logs_that_have_it(tmp_path, caplog):
    (tmp_path / "a.csv").write_text("Ticket,Status,Task\n1,open,x\n")
    (tmp_path / "b.csv").write_text("Case ID,Activity\n1,open\n")
    name = '<string key="concept:name" value="open"/>'
    (tmp_path / "c.xes").write_text(f"<log><trace>{name}<event>{name}</event></trace></log>")
    logs = sorted(tmp_path.iterdir())

    def read(**options):
        return read_sites(logs, ReadOptions(**options), TrainSettings())

    sites = read(case="Ticket", activity="Status")
    assert [site.log.activities for site in sites.values()] == [("open",)] * 3
    assert "b.csv has no 'Ticket', so its --case is 'Case ID'." in caplog.text
    with pytest.raises(fedpm.InputError, match="Staus"):
        read(case="Ticket", activity="Staus")
    with pytest.raises(fedpm.InputError, match=r"a\.csv has no column 'Tiket'"):
        read(case="Tiket")


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--min-cases", "0"], "--min-cases"),
        (["--min-cases", "many"], "--min-cases"),
        (["--min-cases", "100000"], "--min-cases"),
        (["--split", "0"], "--split"),
        (["--split", "250"], "--split"),
        (["--method", "fastest"], "--method"),
        (["--ties", "absent"], "absent"),
        (["--since", "2100-01-01"], "No case is left after --since"),
        (["--since", "01.02.2012"], "YYYY-MM-DD"),
        (["missing.csv"], "missing.csv"),
    ],
)
def test_bad_input_exits_with_2_names_the_cause_and_writes_nothing(
    options, complaint, cli, logs, tmp_path
):
    done = cli("simulate", "discover", logs[0], "--out", tmp_path / "out", *options, status=2)
    assert complaint in done.stderr
    assert done.stdout == ""
    assert list(tmp_path.iterdir()) == []


def test_a_folder_with_other_files_is_refused_before_any_work(cli, tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    done = cli("simulate", "train", "missing.csv", "--out", tmp_path, status=2)
    assert "thesis.tex" in done.stderr


def test_ctrl_c_does_not_wait_for_the_sites(logs, tmp_path):
    endless = ["--method", "fedgaspd", "--generations", "100000", "--out", tmp_path / "out"]
    with subprocess.Popen(
        [sys.executable, "-m", "fedpm", "simulate", "discover", logs[0], *endless],
        stderr=subprocess.PIPE,
        text=True,
        # Under a shell's `&`, the tests run with SIGINT ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as job:
        try:
            next(line for line in job.stderr if line.startswith("Discovering"))
            time.sleep(1)
            job.send_signal(signal.SIGINT)
            assert job.wait(30) == 130
        finally:
            job.kill()
    assert list(tmp_path.iterdir()) == []


def test_a_filter_that_matches_nothing_is_named(logs, caplog):
    with pytest.raises(fedpm.InputError, match="No case is left after --keep-activity"):
        fedpm.discover(logs, keep_activity="Nope", drop_activity=["send ORDER", "Sned order"])
    assert "No log has 'Nope', 'Sned order'." in caplog.text


def test_a_public_list_that_lacks_activities_is_pointed_out(logs, caplog):
    settings = TrainSettings(epsilon=3, activities=["Send order"])
    warn_of_stray_names([fedpm.read_log(logs[0])], settings)
    assert "'Pay invoice'" in caplog.text
    assert "'Send order'" not in caplog.text


def test_an_unknown_keyword_is_named(logs):
    with pytest.raises(fedpm.InputError, match=r"populaton\. Did you mean population"):
        fedpm.discover(logs, populaton=3)


def test_a_sites_name_cannot_steer_the_terminal(logs, tmp_path, capsys):
    from fedpm.cli.summary import show_summary

    hostile = "[bold]\x1b[2J,=1+1"
    tiny = generate_sites(9)[logs[0].stem]
    found = fedpm.discover({"a": logs[0], hostile: tiny}, population=4, generations=1)
    show_summary(found, tmp_path)
    shown = capsys.readouterr()
    assert r"Absent: [bold]\x1b[2J,=1+1" in shown.out
    assert "\x1b" not in shown.out + shown.err


def test_a_job_s_name_alone_points_to_its_commands(cli):
    assert "fedpm simulate train" in cli("train", "north.csv", status=2).stderr


def test_make_refuses_an_older_python_before_it_installs(tmp_path):
    older = tmp_path / "older"
    older.write_text(
        f'#!/bin/sh\nexec {sys.executable} -c "import sys; sys.version_info = 3, 14; $2"\n'
    )
    older.chmod(0o700)
    command = ["make", "-f", Path(__file__).parents[2] / "Makefile", "demo", f"PYTHON={older}"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert done.returncode and "needs Python 3.15" in line
    assert not (tmp_path / ".venv").exists()
