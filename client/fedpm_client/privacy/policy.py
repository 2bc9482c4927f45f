"""A site's rules. A job can tighten them and never loosen them."""

import json
import textwrap
import tomllib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveInt, field_validator, model_validator

from fedpm_client.logs.names import folded
from fedpm_shared.deployment.files import read_toml
from fedpm_shared.errors import InputError
from fedpm_shared.kinds import KINDS, kind_named
from fedpm_shared.masking.identity import fingerprint
from fedpm_shared.settings.job import DEFAULT_MIN_CASES, MAX_VOCABULARY, JobSettings
from fedpm_shared.wire.rules import RefusalError, Rule

_HEADING = "# What this site lets out. A change applies from the next request."
_SITES_IN_A_SPREAD = 5
"""With fewer, the mean and the spread of the sites' scores would give each one away."""


class Policy(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False
    )

    format: Literal[1] = 1
    """The version of this file's format."""
    jobs: tuple[str, ...] = Field(default_factory=lambda: tuple(KINDS))
    """The kinds of job that this site takes part in."""
    approve_jobs: bool = False
    """Hold each job until someone here runs `fedpm client approve`."""
    min_cases: int = Field(default=DEFAULT_MIN_CASES, ge=1)
    """No name, transition, stop or duration leaves unless this many distinct cases show it."""
    leave_out_share: float = Field(default=0.1, ge=0, le=0.5)
    """Each set of figures that leaves is taken from a sample of its own, which leaves out this
    share of the cases. At 0, two jobs can be subtracted to show a single case."""
    max_samples: int = Field(default=100, ge=0)
    """After this many samples every job waits for approval, since many could be averaged. A job
    draws about five, and none if it repeats an earlier one on the same cases."""
    never_name: tuple[str, ...] = ()
    """Activities whose events are removed before any job sees the log, in any letter case. One
    that the log lacks may be misspelt, so it stops the site."""
    not_in_log_yet: tuple[str, ...] = ()
    """The names under never_name that the log is allowed to lack."""
    shared_attributes: tuple[str, ...] = ()
    """The columns that a job may filter, order or compare by. Their common values can leave."""
    show_own_figures: bool = False
    """Let the coordinator see this site's part of a measuring job, and not only the sum."""
    min_sites: dict[str, PositiveInt] = {}
    """The fewest sites that this site's {summed} may be summed over. With two, each can work out
    the other's part."""
    require_secure_aggregation: bool = True
    """Refuse jobs that would let the coordinator see this site's part of a sum."""
    trusted_keys: tuple[str, ...] = ()
    """The other sites' key fingerprints, as `fedpm client check` prints them. If any are listed,
    jobs with a site that is not are refused. If none are, the coordinator vouches for the keys."""
    require_differential_privacy: bool = False
    """Refuse every job but training with --epsilon."""
    epsilon_budget: float = Field(default=10.0, ge=0)
    """The most epsilon that all jobs with differential privacy may spend together."""
    delta_budget: float = Field(default=1e-4, ge=0, lt=1)
    """The same for delta."""
    max_rounds: int = 500
    """The most rounds of training in one job."""
    max_epochs: int = 50
    """The most passes over the log in one round."""
    max_width: int = 512
    """The widest layer of a network."""
    max_layers: int = 4
    """The most recurrent layers of a network."""
    max_candidates: int = 100_000
    """The most models that a genetic search may try."""
    max_size: int = 10_000
    """The largest process model to search for, in states plus transitions."""
    max_vocabulary: int = MAX_VOCABULARY
    """The most activities in a job's shared vocabulary."""

    @model_validator(mode="before")
    @classmethod
    def _gather_min_sites(cls, rules: dict[str, object]) -> dict[str, object]:
        """The file has a rule `min_sites_<kind>` for each kind of job."""
        rules = dict(rules)
        least = {name: rules.pop(f"min_sites_{name}", k.min_sites) for name, k in KINDS.items()}
        return {"min_sites": least, **rules}

    @field_validator("jobs")
    @classmethod
    def _known_kinds(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for name in names if kind_named(name))

    def admit(self, settings: JobSettings) -> None:
        """Raise RefusalError for a job that breaks a rule."""
        if settings.kind not in self.jobs:
            raise RefusalError(Rule.JOBS)
        if self.require_secure_aggregation and not settings.secure_aggregation:
            raise RefusalError(Rule.SECURE_AGGREGATION)
        if self.require_differential_privacy and settings.privacy_cost() is None:
            raise RefusalError(Rule.DIFFERENTIAL_PRIVACY)
        if not all(map(self.shares, settings.disclosed_attributes())):
            raise RefusalError(Rule.ATTRIBUTES)
        if any(amount > getattr(self, limit) for limit, amount in settings.work().items()):
            raise RefusalError(Rule.LIMITS)

    def admit_peers(self, identities: Iterable[bytes]) -> None:
        if self.trusted_keys and not {*map(fingerprint, identities)} <= {*self.trusted_keys}:
            raise RefusalError(Rule.TRUSTED_KEYS)

    def min_cases_for(self, settings: JobSettings) -> int:
        return max(self.min_cases, settings.min_cases or 1)

    def leave_out_share_for(self, settings: JobSettings) -> float:
        """Differential privacy hides each case by itself."""
        return 0 if settings.privacy_cost() else max(self.leave_out_share, settings.leave_out_share)

    def shares(self, attribute: str) -> bool:
        return folded(attribute) in map(folded, self.shared_attributes)

    def min_sites_for(self, settings: JobSettings) -> int:
        return self.min_sites[settings.kind]

    def allows_spread(self, settings: JobSettings, cohort: int) -> bool:
        """A site that accepts a sum of itself alone, as in a simulation, hides nothing in one."""
        return cohort >= _SITES_IN_A_SPREAD or self.min_sites_for(settings) == 1

    @classmethod
    def read(cls, path: Path) -> Self:
        anew = "`fedpm client repair` writes a new one, to set the rules in."
        policy = read_toml(path, cls, "Correct the policy." if path.exists() else anew)
        text = path.read_text("utf-8-sig")
        *_, last_rule = cls.model_fields
        if not tomllib.loads(text).keys() - {"format"}:
            raise InputError(f"{path} holds no rule. Delete it. {anew}")
        if text.startswith(_HEADING) and f"\n{last_rule}" not in text:
            raise InputError(f"{path} is cut short before {last_rule}. Correct the policy.")
        return policy

    def to_toml(self) -> str:
        """The policy as a file, with each rule explained."""
        blocks = [_HEADING]
        for name, explanation, value in self.rules():
            comment = textwrap.fill(explanation, 96, initial_indent="# ", subsequent_indent="# ")
            blocks.append(f"{comment}\n{name} = {json.dumps(value, ensure_ascii=False)}")
        return "\n\n".join(blocks) + "\n"

    def rules(self) -> Iterator[tuple[str, str, object]]:
        """The name, explanation and value of each."""
        for name, field in type(self).model_fields.items():
            explanation = " ".join((field.description or "").split())
            if name != "min_sites":
                yield name, explanation, getattr(self, name)
                continue
            for job, least in self.min_sites.items():
                yield f"{name}_{job}", explanation.format(summed=KINDS[job].summed), least
