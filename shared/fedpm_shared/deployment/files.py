"""The small files of a coordinator's or a site's folder."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import tomli_w
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec
from pydantic import BaseModel, ValidationError
lazy from filelock import FileLock, Timeout

from fedpm_shared.errors import InputError
from fedpm_shared.files import write_file, writing

FORMAT = 1

_MAX_TOML_BYTES = 2**24


def as_toml(heading: str, content: BaseModel) -> bytes:
    values = {"format": FORMAT, **content.model_dump(mode="json", exclude_none=True)}
    return f"# {heading}\n{tomli_w.dumps(values, multiline_strings=True)}".encode()


def write_toml(path: Path, heading: str, content: BaseModel) -> None:
    write_file(path, as_toml(heading, content), private=True)


def read_toml[Model: BaseModel](path: Path, kind: type[Model], fix: str) -> Model:
    """`fix` tells the user what to do about a file that is missing or is something else."""
    try:
        if path.stat().st_size > _MAX_TOML_BYTES:
            raise ValueError("it is too large")
        values = tomllib.loads(path.read_text("utf-8-sig"))
        version = values.pop("format", FORMAT)
        if version != FORMAT:
            raise InputError(f"{path} has format {version}. Upgrade fedpm to read it.")
        return kind.model_validate(values)
    except ValidationError as error:
        faults = [": ".join([*map(str, fault["loc"]), fault["msg"]]) for fault in error.errors()]
        raise InputError(f"{path} is not valid ({'; '.join(faults[:3])}). {fix}") from None
    except (OSError, ValueError, RecursionError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"Cannot read {path}: {reason}. {fix}") from None


def key_to_pem(key: ec.EllipticCurvePrivateKey) -> bytes:
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


def read_key(path: Path, fix: str = "Restore it from a backup.") -> ec.EllipticCurvePrivateKey:
    try:
        key = serialization.load_pem_private_key(path.read_bytes(), password=None)
    except FileNotFoundError, ValueError, TypeError:
        key = None
    if not isinstance(key, ec.EllipticCurvePrivateKey):
        raise InputError(f"The key in {path} is missing or damaged. {fix}")
    return key


@contextmanager
def sole_use(folder: Path) -> Iterator[None]:
    """Keep other processes from running on this folder. The lock ends with the process."""
    lock = FileLock(folder / "lock", mode=0o600)
    with writing(folder):
        try:
            # A process that was stopped a moment ago may still be leaving.
            lock.acquire(timeout=3)
        except Timeout:
            fault = f"Another fedpm process is running on {folder}. Stop it first."
            raise InputError(fault) from None
    try:
        yield
    finally:
        lock.release()
