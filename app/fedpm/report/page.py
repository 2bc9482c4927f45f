"""Puts a template, its styles, its scripts and its data into one file."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from importlib.resources import files

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined

from fedpm import wording
from fedpm.report.charts import Chart
from fedpm.report.plain_words import chosen_settings, facts_of_notes, why_totals_differ
from fedpm_shared.kinds import kind_named
from fedpm_shared.results.record import JobRecord

ASSETS = files("fedpm.report")

_TEMPLATES = Environment(
    loader=ChoiceLoader([PackageLoader("fedpm.report"), PackageLoader("fedpm", ".")]),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    finalize=lambda value: "–" if value is None else value,
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
_TEMPLATES.filters |= {
    show.__name__: lambda value, show=show: None if value is None else show(value)
    for show in (
        wording.count,
        wording.data_size,
        wording.days,
        wording.duration,
        wording.percent,
        wording.printable,
    )
}
_TEMPLATES.filters["zip"] = zip
_TEMPLATES.globals["why_totals_differ"] = why_totals_differ


def page(
    template: str,
    result: JobRecord,
    charts: Mapping[str, Chart],
    *,
    scripts: Sequence[str] = (),
    data: Mapping[str, object] | None = None,
    **context: object,
) -> bytes:
    """`template` is a path in the package. `data` goes to the scripts, which run in order
    and share one scope, and `context` goes to the template."""
    style = _joined("styles/{}.css", ["page", "explorer", "print"])
    library = _joined("vendor/{}.js", ["chart.umd.min"]).partition("//# sourceMappingURL")[0]
    script = _joined("scripts/{}.js", ["wording", "charts", *scripts])
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; img-src data:; worker-src blob:; "
        f"script-src {_digest(library)} {_digest(script)} 'wasm-unsafe-eval'; "
        "base-uri 'none'; form-action 'none'"
    )
    drawn = {name: asdict(chart) for name, chart in charts.items()}
    text = _TEMPLATES.get_template(template).render(
        context,
        result=result,
        settings=list(chosen_settings(result.settings)),
        notes=facts_of_notes(result),
        summed=kind_named(result.kind).summed,
        charts=charts,
        data={"charts": drawn, **(data or {})},
        policy=policy,
        style=style,
        library=library,
        script=script,
    )
    return text.encode()


def _joined(pattern: str, names: Sequence[str]) -> str:
    return "\n".join((ASSETS / pattern.format(name)).read_text("utf-8") for name in names)


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
