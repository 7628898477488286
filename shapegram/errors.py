"""The library's exceptions. Each message names the input and says what to change."""


class ShapegramError(Exception):
    """The base of every exception that Shapegram raises on purpose.

    >>> issubclass(shapegram.InputError, shapegram.ShapegramError)
    True
    """


class InputError(ShapegramError, ValueError):
    """The input cannot be used as it is.

    >>> shapegram.Curve([[0, 0], [1, 1]])
    Traceback (most recent call last):
    shapegram.errors.InputError: a closed curve needs at least 3 distinct points, and this has 2
    """


class LimitError(InputError):
    """The input is past a limit, which the message states.

    >>> shapegram.Curve([[0, 0]] * 200_000)
    Traceback (most recent call last):
    shapegram.errors.LimitError: the curve has 200,000 points, and the limit is 100,000; thin it out
    """


class FileError(InputError, OSError):
    """A file cannot be read or written.

    >>> shapegram.load("absent.json")
    Traceback (most recent call last):
    shapegram.errors.FileError: cannot read absent.json: No such file or directory
    """


class ServiceError(ShapegramError):
    """The service refused a `Client`'s request for a reason other than its input, or its job failed.

    >>> shapegram.Client(url).model("absent")
    Traceback (most recent call last):
    shapegram.errors.ServiceError: ...absent...
    """


class ServiceUnavailableError(ServiceError):
    """The service is down or busy, and the same call may work later.

    >>> issubclass(shapegram.ServiceUnavailableError, shapegram.ServiceError)
    True
    """


class SkippedWarning(UserWarning):
    """Something in the files was left out. The answer's `skipped` lists all of it.

    >>> import warnings
    >>> with warnings.catch_warnings(action="error", category=shapegram.SkippedWarning):
    ...     curves = shapegram.read("leaves/")  # Raises, if anything is left out.
    """


class AssumptionWarning(UserWarning):
    """Something in the files was kept on an assumption that may be wrong. The answer's `warnings` lists all of it.

    >>> import warnings
    >>> with warnings.catch_warnings(action="error", category=shapegram.AssumptionWarning):
    ...     curves = shapegram.read("leaves/")  # Raises, if anything is assumed.
    """
