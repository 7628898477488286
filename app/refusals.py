"""Refusals that are not about the input's content, for which see shapegram.errors."""


class Refusal(Exception):
    status: int


class Unauthorized(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class TooMany(Refusal):
    status = 429


class Overloaded(Refusal):
    status = 503


class SetupError(Exception):
    """A command cannot run as it is set up. The message says what to change."""
