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
    resume = "Finished work is kept: the same command resumes."
    try:
        from petabval.cli.commands import run  # after parsing, so that --help is instant

        run(arguments)
    except InputError as error:
        return _fail(2, str(error))
    except SetupError as error:
        return _fail(1, str(error))
    except OSError as error:
        return _fail(1, f"{'The disk is full. ' * (error.errno == errno.ENOSPC)}{error}. {resume}")
    except KeyboardInterrupt:
        return _fail(1, f"Interrupted. {resume}")
    return 0


def _fail(status: int, message: str) -> int:
    print(f"petabval: {printable(message)}", file=sys.stderr)
    return status
