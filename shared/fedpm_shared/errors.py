"""The errors that a user can act on. Each message names the cause and the fix."""

from collections.abc import Collection


class FedpmError(Exception):
    """The command line prints these without a traceback."""

    exit_code = 1


class InputError(FedpmError):
    """A file, an option or a folder is not what it must be."""

    exit_code = 2


class JobError(FedpmError):
    """A job cannot go on."""


class TooFewSitesError(JobError):
    """Sites are away, or refuse."""

    def __init__(self, message: str, missing: Collection[str] = (), is_final: bool = False) -> None:
        super().__init__(message)
        self.missing = missing
        self.is_final = is_final
        """Whether so many have answered the step before that it can never be asked again."""


class TooLittleDataError(JobError, InputError):
    """The logs hold too little that the sites' policies let out."""

    exit_code = 2


class StorageError(FedpmError, OSError):
    """A file cannot be written, most often because its disk is full."""

    exit_code = 2


class DamagedError(StorageError):
    """A database in use is no longer whole."""
