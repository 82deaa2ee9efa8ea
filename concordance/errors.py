"""The one exception that means "the input is at fault"."""


class InputError(ValueError):
    """Bad input. Its message is written for the person who gave it, and is shown as it is."""


def describe_os_error(error: OSError) -> str:
    """The file and what is wrong with it, without the error's number."""
    return f"{error.filename}: {error.strerror}" if error.filename else str(error)
