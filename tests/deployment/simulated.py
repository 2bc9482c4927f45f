"""Where sites leave no case out, a deployed job's result must be that of the simulation."""

from fedpm.jobs import run_simulation
from fedpm_shared.settings.reading import ReadOptions

# Who ran the job, and traffic, which counts the job's id and any repeated request. Only a
# simulation gives the spread over so few sites, and holds their own models.
INCIDENTAL = {
    "job": True,
    "simulated": True,
    "own_models": True,
    "sites": {"__all__": {"bytes_up", "bytes_down"}},
    "rounds": {"__all__": {"bytes_up", "bytes_down", "bytes_by_site", "accuracy_spread"}},
}


def assert_as_simulated(outcome, logs):
    simulated = run_simulation(logs, ReadOptions(), outcome.result.settings, progress=False).outcome
    assert not outcome.result.simulated
    assert outcome.result.model_dump(exclude=INCIDENTAL) == simulated.result.model_dump(
        exclude=INCIDENTAL
    )
    own = getattr(simulated.result, "own_models", {}).values()
    shared = {name: data for name, data in simulated.models.items() if name not in own}
    assert outcome.models and outcome.models == shared
