"""Where sites leave no case out, a deployed job's result must be that of the simulation."""

from fedpm.jobs import run_simulation
from fedpm_shared.settings.reading import ReadOptions

# Who ran the job, and traffic, which counts the job's id and any repeated request. Only a
# simulation gives the spread over so few sites.
INCIDENTAL = {
    "job": True,
    "simulated": True,
    "sites": {"__all__": {"bytes_up", "bytes_down"}},
    "rounds": {"__all__": {"bytes_up", "bytes_down", "bytes_by_site", "accuracy_spread"}},
}


def assert_as_simulated(outcome, logs):
    simulated = run_simulation(logs, ReadOptions(), outcome.result.settings, progress=False).outcome
    assert not outcome.result.simulated
    assert outcome.result.model_dump(exclude=INCIDENTAL) == simulated.result.model_dump(
        exclude=INCIDENTAL
    )
    assert outcome.models and outcome.models == simulated.models
