"""The coordinator's side of a job as a Flower ServerApp."""

from collections.abc import Callable

from fedpm_server.federation.federation import Federation
from fedpm_server.job import Job
from fedpm_shared.flower import Context, Grid, RecordDict, ServerApp
from fedpm_shared.results.outcome import AnyResult, Outcome
lazy from fedpm_server.discovery.job import discover
lazy from fedpm_server.prediction.job import train


def server_app(
    job_of: Callable[[Grid, Context], Job], deliver: Callable[[Outcome[AnyResult]], None]
) -> ServerApp:
    app = ServerApp()

    @app.main()
    def main(grid: Grid, context: Context) -> None:
        federation = Federation(grid, job_of(grid, context))
        settings = federation.job.settings
        if settings.kind == "discover":
            deliver(discover(federation, settings))
        else:
            deliver(train(federation, settings))

    return app


def run_job(grid: Grid, job: Job) -> Outcome[AnyResult]:
    """Run the ServerApp on a Grid of ours."""
    outcomes: list[Outcome[AnyResult]] = []
    context = Context(grid.run.run_id, 0, {}, RecordDict(), {})
    server_app(lambda *_: job, outcomes.append)(grid, context)
    return outcomes[0]
