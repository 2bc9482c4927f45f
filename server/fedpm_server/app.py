"""The coordinator's side of a job as a Flower ServerApp."""

from collections.abc import Callable
from pkgutil import resolve_name

from fedpm_server.federation.federation import Federation
from fedpm_server.job import Job
from fedpm_shared.flower import Context, Grid, RecordDict, ServerApp
from fedpm_shared.kinds import kind_named
from fedpm_shared.results.outcome import Outcome
from fedpm_shared.results.record import JobRecord


def server_app(
    job_of: Callable[[Grid, Context], Job], deliver: Callable[[Outcome[JobRecord]], None]
) -> ServerApp:
    app = ServerApp()

    @app.main()
    def main(grid: Grid, context: Context) -> None:
        federation = Federation(grid, job_of(grid, context))
        settings = federation.job.settings
        deliver(resolve_name(kind_named(settings.kind).coordinator)(federation, settings))

    return app


def run_job(grid: Grid, job: Job) -> Outcome[JobRecord]:
    """Run the ServerApp on a Grid of ours."""
    outcomes: list[Outcome[JobRecord]] = []
    context = Context(grid.run.run_id, 0, {}, RecordDict(), {})
    server_app(lambda *_: job, outcomes.append)(grid, context)
    return outcomes[0]
