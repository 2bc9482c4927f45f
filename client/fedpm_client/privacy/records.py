"""site.db and the audit log vouch for each other. Either one, emptied or put back from an older
copy, would forget what the site has let out, and so let it out again."""

import math
from datetime import UTC, datetime
from pathlib import Path

from fedpm_client.privacy.audit import AuditEntry, AuditLog
from fedpm_client.privacy.budget import Budget
from fedpm_client.privacy.ledger import ANY_LOG
from fedpm_client.privacy.receipts import Receipt
from fedpm_client.privacy.sampling import drawn_samples
from fedpm_shared.errors import DamagedError, InputError
from fedpm_shared.store import Store

_LATEST = "latest_entry"
_LATER_RECEIPT = "later_receipt"
_DAMAGE = (DamagedError, ValueError, TypeError)


class Records:
    def __init__(self, store_file: Path, audit: AuditLog, *, is_new: bool = False) -> None:
        """Raises InputError unless the two agree."""
        self._file, self._audit = store_file, audit
        self._fix = (
            f"Run `fedpm client repair --dir {store_file.parent}`, which keeps all that the site "
            "has spent. Do not put back an older copy."
        )
        self.store = Store(store_file, None if is_new else self._fix)
        self._logged = 0
        self._checked = self._check()

    def check(self) -> None:
        """Raises InputError unless the two still agree."""
        if self._state() != self._checked:
            self._checked = self._check()

    def receipt(self) -> Receipt:
        try:
            return Receipt.of(self.store, _number(self.store))
        except _DAMAGE:
            raise InputError(f"{self._file} is damaged. {self._fix}") from None

    def fall_behind(self, later: Receipt) -> str:
        """Note that the site has been further than both show. Gives the message that stops it."""
        self.store.put(_LATER_RECEIPT, later.model_dump_json().encode())
        return self._older_copy()

    def _older_copy(self) -> str:
        return (
            f"{self._file.parent} is an older copy of this site's folder: the site has sent more "
            "than its records show. Use the latest copy. If that is lost, check policy.toml and "
            f"run `fedpm client repair --dir {self._file.parent}`, which counts what was spent."
        )

    def record(self, entry: AuditEntry) -> None:
        """The entry goes into site.db first, so the audit log is at most one behind."""
        self.check()
        latest = _latest(self.store)
        if latest and latest.number > self._logged:
            self._audit.record(latest)
            self._logged = latest.number
        entry = entry.model_copy(update={"number": self._logged + 1})
        self.store.put(_LATEST, entry.model_dump_json().encode())
        self._audit.record(entry)
        self._logged, self._checked = entry.number, self._state()

    def _state(self) -> tuple[bytes | None, int]:
        size = self._audit.path.stat().st_size if self._audit.path.exists() else 0
        return self.store.get(_LATEST), size

    def _check(self) -> tuple[bytes | None, int]:
        """A running site may add to both meanwhile, so site.db is read before and after."""
        try:
            state, before = self._state(), _number(self.store)
            entries = _entries(self._audit)
            self._logged = max((entry.number for entry in entries), default=0)
            is_behind = _number(self.store) < self._logged or bool(_missing(self.store, entries))
        except _DAMAGE:
            raise InputError(f"{self._file} is damaged. {self._fix}") from None
        if self.store.get(_LATER_RECEIPT):
            raise InputError(self._older_copy())
        if is_behind:
            raise InputError(f"{self._file} lacks what {self._audit.path} records. {self._fix}")
        if self._logged < before - 1 or (not before and not entries and _has_sent(self.store)):
            raise InputError(f"{self._audit.path} has lost entries. {self._fix}")
        return state


def repair(store_file: Path, audit: AuditLog, *, has_results: bool) -> list[str]:
    """Make the two agree, on the safe side, and tell what was done."""
    done, entries = [], _entries(audit)
    try:
        store = Store(store_file, "It must be whole.")
        Budget(store, ANY_LOG).spent()
        number = _number(store)
    except (InputError, *_DAMAGE):
        aside = store_file.with_name(f"{store_file.name}.{datetime.now():%Y%m%d-%H%M%S}.damaged")
        if store_file.exists():
            done.append(f"Moved {store_file.name} to {store_file.replace(aside).name}.")
        store, number = Store(store_file), 0
    logged = max((entry.number for entry in entries), default=0)
    missing = _missing(store, entries)
    if has_results and not entries and not store.within("jobs").items():
        missing = Budget(store, ANY_LOG).entry("unknown", (math.inf, math.inf))
    if missing or number < logged:
        # What these jobs were given is no longer known, so they must not be answered again.
        missing |= {f"jobs/{entry.job}/settings": b"closed" for entry in entries if entry.job}
        done.append(f"Rebuilt {store_file.name} from the audit log. Earlier jobs cannot go on.")
    for key, value in missing.items():
        store.put(key, value)
    if stored := store.get(_LATER_RECEIPT):
        later = Receipt.model_validate_json(stored)
        closed = {f"jobs/{job}/settings": b"closed" for job in store.within("jobs").parts()}
        for key, value in (later.lacking_in(store) | closed).items():
            store.put(key, value)
        number = max(number, later.entries)
        done.append("Counted what was spent after this copy was made. Earlier jobs cannot go on.")
    if math.isinf(Budget(store, ANY_LOG).spent()[0]):
        done.append("What the site has spent is not known, so its privacy budget counts as spent.")
    if number > logged:
        done.append(f"{number - logged:,} entries of the audit log are lost. It now says so.")
    entry = AuditEntry(
        time=datetime.now(UTC),
        job="",
        step="repair",
        kind=f"Nothing was sent. {' '.join(done)}".strip(),
        size=0,
        sha256="",
        number=max(number, logged) + 1,
    )
    store.put(_LATEST, entry.model_dump_json().encode())
    audit.record(entry)
    store.delete(_LATER_RECEIPT)
    return done


def _missing(store: Store, entries: list[AuditEntry]) -> dict[str, bytes]:
    """What site.db must hold, by the audit log, and does not."""
    drawn = {drawn_samples(store, e.log).key(e.sample) for e in entries if e.sample}
    missing = {key: b"" for key in drawn if store.get(key) is None}
    for log, job, cost in {(e.log, e.job, e.cost) for e in entries if e.cost or _is_noised(e)}:
        budget = Budget(store, log)
        charged = budget.charged(job)
        owed = cost or charged or (math.inf, math.inf)
        if charged is None or charged[0] < owed[0] or charged[1] < owed[1]:
            missing |= budget.entry(job, owed)
    for job in {entry.job for entry in entries if entry.kind == "Introduction"}:
        if store.get(f"jobs/{job}/settings") is None:
            missing[f"jobs/{job}/settings"] = b"closed"
    return missing


def _is_noised(entry: AuditEntry) -> bool:
    """Version 0.1.0 did not write the cost into the entry."""
    return entry.kind.startswith("model update") and entry.fewest_cases is None


def _has_sent(store: Store) -> bool:
    return any(key.endswith("/agreement") for key, _ in store.within("jobs").items())


def _entries(audit: AuditLog) -> list[AuditEntry]:
    return [entry for entry in audit.entries() if isinstance(entry, AuditEntry)]


def _latest(store: Store) -> AuditEntry | None:
    stored = store.get(_LATEST)
    return None if stored is None else AuditEntry.model_validate_json(stored)


def _number(store: Store) -> int:
    return latest.number if (latest := _latest(store)) else 0
