"""`fedpm serve`."""

from fedpm.cli.options import new_app, with_settings
from fedpm.cli.predict import Folder, Site
from fedpm.cli.service import until_stopped
from fedpm_shared.settings.serving import ServeSettings
lazy from fedpm.serving.server import serve_predictions

app = new_app()


@app.command()
@with_settings
def serve(folder: Folder, settings: ServeSettings, site: Site = None) -> None:
    """Answer requests for predictions over HTTP, until stopped.

    POST /predict takes events and gives the rows of `fedpm predict`, and /docs describes it. A new
    model in the folder is taken up without a restart.
    """
    with until_stopped():
        serve_predictions(folder, site, settings)
