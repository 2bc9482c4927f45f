"""The errors that a user can act on. Each message names the cause and the fix."""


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


class TooLittleDataError(JobError, InputError):
    """The logs hold too little that the sites' policies let out."""

    exit_code = 2
