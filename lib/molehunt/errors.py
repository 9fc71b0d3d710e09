"""Expected failures. Each message is a sentence with the cause and the remedy."""


class MolehuntError(Exception):
    exit_status = 1


class InputError(MolehuntError):
    """Bad arguments, settings or files."""

    exit_status = 2


class QualityError(MolehuntError):
    """The quality gate failed."""

    exit_status = 3
