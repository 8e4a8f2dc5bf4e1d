"""What Daymark raises. What the system refuses is Python's own `OSError`, such as `FileNotFoundError`."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

OnError: TypeAlias = Callable[[Exception], object] | None


class DaymarkError(Exception):
    """The base of Daymark's exceptions."""


class BadFileError(DaymarkError, ValueError):
    """A file is damaged, of another kind, or contradicts itself."""


class TooLargeError(DaymarkError, ValueError):
    """An input is past a stated limit."""


class InvalidError(DaymarkError, ValueError):
    """A name, position, region, array or option is not valid."""


class NotFoundError(DaymarkError, LookupError):
    """There is no such landmark or view."""


class ConflictError(DaymarkError):
    """The name is taken, or someone else has changed the landmark in the meantime."""


class CatalogError(DaymarkError):
    """The catalog cannot be opened, read or written."""


class NoFfmpegError(DaymarkError):
    """Video needs the `ffmpeg` program."""


class DaymarkWarning(UserWarning):
    """Something that stops nothing, such as a poor photo to learn from."""


def report(errors: Iterable[Exception], on_error: OnError) -> None:
    """Hands each error to `on_error` or, without one, raises the first."""
    for error in errors:
        if on_error is None:
            raise error
        on_error(error)


def within(name: str, value: float, least: float, most: float) -> None:
    """Refuses a value that is out of range or not a number."""
    if not least <= value <= most:
        raise InvalidError(f"{name} must be from {least:g} to {most:g}, and is {value!r}")
