"""The errors that a caller can mend. Each message names the input and says what to change."""


class InputError(ValueError):
    """The input cannot be used as it is."""


class LimitError(InputError):
    """The input is past a limit, which the message states."""
