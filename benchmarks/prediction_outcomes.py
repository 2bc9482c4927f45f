"""Predicting outcomes at three sites, beside gradient-boosted trees on the pooled log."""

from statistics import mean

import numpy as np
import polars as pl
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

from benchmarks.harness import Table
from benchmarks.prediction_runs import ALL, SEEDS, SITES, log_of, part_of, train
from fedpm_client.logs.cases.preparation import prepare
from fedpm_shared.settings.preparation import Preparation

OUTCOMES = {
    "Sepsis": "Admission IC",
    "BPI 2012": "A_ACCEPTED+complete",
    "BPI 2020": "Request For Payment REJECTED by EMPLOYEE",
}
NUMBERS = ("Age", "CRP", "Leucocytes", "LacticAcid", "AMOUNT_REQ", "RequestedAmount")
TREES = (
    {},
    {"max_depth": 3, "learning_rate": 0.05, "min_samples_leaf": 100, "max_features": 0.3},
)


def prefixes(name: str) -> pl.DataFrame:
    """Those that do not show the outcome yet, with counts of activities and latest values."""
    log = prepare(log_of(name), Preparation(lifecycle=ALL[name].lifecycle))
    events = log.attributes.with_columns(
        case=log.case_ids.gather(log.case_of_events()), code=log.codes
    )
    is_outcome = pl.col("code") == log.activities.index(OUTCOMES[name])
    latest = {n: pl.col(n).forward_fill().over("case") for n in log.attributes.columns}
    return events.select(
        "case",
        *(
            of.cast(pl.Float64, strict=False) if n in NUMBERS else of.cast(pl.Categorical)
            for n, of in latest.items()
        ),
        **{
            f"n{n}": (pl.col("code") == n).cum_sum().over("case")
            for n in range(len(log.activities))
        },
        position=pl.int_range(1, pl.len() + 1).over("case"),
        has_it=is_outcome.any().over("case"),
        shown=is_outcome.cum_sum().over("case") > 0,
    ).filter(~pl.col("shown"))


def trial(name: str, seed: int) -> list[float]:
    raw, outcome = log_of(name), OUTCOMES[name]
    order = np.random.default_rng(seed).permutation(raw.cases)
    unseen, seen = (part_of(raw, cases) for cases in np.split(order, [raw.cases // 5]))
    rows, is_unseen = prefixes(name), pl.col("case").is_in(unseen.log.case_ids.implode())
    training, test = rows.filter(~is_unseen), rows.filter(is_unseen)

    def of_trees(options: dict[str, object]) -> float:
        inputs = pl.exclude("case", "has_it", "shown")
        trees = HistGradientBoostingClassifier(random_state=seed, **options)
        trees.fit(training.select(inputs), training["has_it"])
        return roc_auc_score(test["has_it"], trees.predict_proba(test.select(inputs))[:, 1])

    def of_fedpm(share: bool) -> float:
        given = {"attribute": ALL[name].attributes, "share_attributes": share}
        trained = train(name, seed, seen, outcome=outcome, **given)
        tables = [
            trained.predictor_of(site).predict_with_notes(cases, every_prefix=True)[0]
            for site, cases in zip(trained.result.participants, unseen.split(SITES, 0), strict=True)
        ]
        scored = test.join(pl.concat(tables), ["case", "position"])
        assert len(scored) == len(test)
        return roc_auc_score(scored["has_it"], scored[f"outcome:{outcome}"])

    return [of_fedpm(False), of_fedpm(True), *map(of_trees, TREES)]


def run() -> list[Table]:
    rows = [
        (
            name,
            outcome,
            *(f"{mean(of):.3f}" for of in zip(*(trial(name, s) for s in SEEDS), strict=True)),
        )
        for name, outcome in OUTCOMES.items()
    ]
    method = f"""AUC over all prefixes that do not show the outcome yet, of a random fifth of the
cases that nothing was trained on. Means of three seeds. fedpm's figures are those of `predict
--site` after a job of {SITES} sites with the attributes of the tables above, which stay local or
are shared. The trees are scikit-learn's `HistGradientBoostingClassifier` on the pooled prefixes,
with each activity's count, the position and each attribute's latest value: once at its defaults,
and once shallower and slower, which overfits less. BPI 2020 was not tuned on."""
    headers = "Log", "Outcome", "Local attributes", "Shared attributes", "Trees", "Shallow trees"
    return [Table("Outcomes", method, headers, rows)]
