"""The errors that users see."""

from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message names the file, the place and the remedy."""


class ModelError(InputError):
    """The model cannot be simulated where a method needs it. The message names the cause."""


class SetupError(RuntimeError):
    """The machine cannot do the work: no compiler, a failed build, a busy directory."""


def listing(items: Iterable[object], most: int = 8) -> str:
    """Join names for a message, without flooding it."""
    names = [str(item) for item in items]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def printable(text: str) -> str:
    """Names come from files, and a control character in one could drive the terminal."""
    return "".join(c if c == "\n" or c.isprintable() else " " for c in text)


def require_at_least(minimum: float, **options: float | None) -> None:
    for name, value in options.items():
        if value is not None and not value >= minimum:
            raise InputError(f"{name} is {value}, but must be at least {minimum}.")
