"""The report of a training job."""

from fedpm.prediction.attendance import attendance_of
from fedpm.prediction.charts import BAND_NAMES, outcome_charts, training_charts
from fedpm.prediction.rivals import FIGURES, NAMES, error_days, scores_by_name
from fedpm.prediction.traffic import Traffic
from fedpm.prediction.verdict import verdict_of, verdict_on
from fedpm.report.page import page
from fedpm_shared.prediction.result import TrainResult


def training_page(result: TrainResult) -> bytes:
    sites = [result.copy_for] if result.copy_for else result.participants
    by_site = {site: scores for site in sites if (scores := result.at_site(site)).federated}
    is_own = bool(result.copy_for and by_site)
    of_training = training_charts(result)
    return page(
        "prediction/report.html",
        result,
        of_training | outcome_charts(result.outcomes),
        training_charts=of_training,
        verdict=verdict_of(result),
        headline=by_site[sites[0]] if is_own else result.metrics,
        attendance=attendance_of(result),
        models=scores_by_name(result.metrics),
        by_site={site: (scores, verdict_on(scores)) for site, scores in by_site.items()},
        traffic=Traffic.of(result),
        names=NAMES,
        figures=FIGURES,
        error_days=error_days,
        band_names=BAND_NAMES,
    )
