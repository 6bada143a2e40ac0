"""The command line: arguments and printing only."""

import errno
import io
import sys
from collections.abc import Sequence

from petabval.cli.arguments import build_parser
from petabval.errors import InputError, SetupError, printable


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # names may not fit the locale
    try:
        from petabval.cli.commands import run  # after parsing, so that --help is instant

        run(arguments)
    except InputError as error:
        return _fail(2, str(error), error)
    except SetupError as error:
        return _fail(1, str(error), error)
    except OSError as error:
        cause = "The disk is full. " if error.errno == errno.ENOSPC else ""
        return _fail(1, f"{cause}{error}.", error)
    except KeyboardInterrupt as error:
        return _fail(1, "Interrupted.", error)
    return 0


def _fail(status: int, message: str, error: BaseException) -> int:
    """A run that can be resumed has said so in a note on the error."""
    sentences = [message, *getattr(error, "__notes__", ())]
    print(f"petabval: {printable(' '.join(sentences))}", file=sys.stderr)
    return status
