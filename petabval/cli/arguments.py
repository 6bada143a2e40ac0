"""The commands and their options. Nothing heavy is imported here."""

import argparse
from typing import Any, NoReturn

_PROBLEM = "a PEtab YAML file, a COMBINE archive, or a bundled name such as hog/full"
_EXAMPLES = """examples:
  petabval cv hog/full hog/simplified    which model predicts new conditions better?
  petabval check my_problem.yaml         does it predict, where is it wrong, what mends it?"""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}. See `{self.prog} --help`.\n")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from importlib.metadata import version

        print(f"petabval {version('petabval')}")
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="petabval",
        description="Cross-validate, diagnose and repair ODE models held as PEtab problems.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "--version", action=_Version, nargs=0, default=argparse.SUPPRESS, help="print the version"
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def analysis(
        parent: Any, name: str, summary: str, count: str | int, *groups: Any
    ) -> argparse.ArgumentParser:
        command: argparse.ArgumentParser = parent.add_parser(
            name, help=summary, description=summary
        )
        command.add_argument("problems", nargs=count, metavar="PROBLEM", help=_PROBLEM)
        for add in (*groups, _running):
            add(command)
        return command

    analysis(
        commands,
        "check",
        "cross-validation, hidden inputs and repair, in one report",
        "+",
        _splitting,
        _fitting,
        _starting,
        _inputs,
        _edits,
    )
    fit = analysis(
        commands,
        "fit",
        "find the best fit, with an interval for each estimate",
        1,
        _fitting,
        _starting,
    )
    fit.add_argument(
        "--no-profiles", dest="profiles", action="store_false", help="leave out the intervals"
    )
    cv = analysis(
        commands,
        "cv",
        "tell which model predicts held-out data best, and whether it predicts at all",
        "+",
        _splitting,
        _fitting,
    )
    cv.add_argument(
        "--approximate",
        action="store_true",
        help="leave one condition out, by a step from one fit to all data",
    )
    hidden = analysis(
        commands,
        "hidden",
        "find the states on which something acts that the model lacks",
        1,
        _inputs,
        _fitting,
        _starting,
    )
    hidden.add_argument("--method", choices=["bden", "den"], help="Bayesian (default) or penalised")
    analysis(
        commands,
        "repair",
        "name the missing or wrong reaction, and write the mended problem",
        1,
        _edits,
        _splitting,
        _fitting,
        _starting,
    )
    analysis(
        commands, "split", "write the folds as PEtab problems, without compiling", "+", _splitting
    )

    study = commands.add_parser("study", help="try a design on simulated data with a known answer")
    studies = study.add_subparsers(dest="study", required=True, metavar="KIND")
    cv = analysis(studies, "cv", "could this design tell the first model from its rivals?", "+")
    cv.add_argument(
        "--realisations",
        type=int,
        metavar="N",
        help="simulated data sets (default 100)",
    )
    cv.add_argument(
        "--noise",
        type=float,
        metavar="F",
        help="as a share of each value (default 0.1)",
    )
    cv.add_argument(
        "--holdout",
        nargs="*",
        metavar="QUERY",
        help=(
            "each scheme's test conditions (default: from the design); with none, stratified folds"
            " alone"
        ),
    )
    analysis(studies, "hidden", "could this design detect a hidden input?", "+", _planting)
    analysis(
        studies, "repair", "could this design name a missing or wrong reaction?", "+", _planting
    )

    problems = commands.add_parser(
        "problems", help="list the bundled problems, or copy a system's out"
    )
    problems.add_argument(
        "name",
        nargs="?",
        metavar="NAME",
        help="a system such as hog, or a problem such as hog/full",
    )
    problems.add_argument("--out", metavar="DIR", help="where to copy it")
    archive = commands.add_parser("archive", help="write a problem as a COMBINE archive")
    archive.add_argument("problem", metavar="PROBLEM", help=_PROBLEM)
    archive.add_argument("--out", metavar="FILE", help="default: NAME.omex")
    figures = commands.add_parser("figures", help="export the figures of a saved result")
    figures.add_argument("result", metavar="RESULT", help="the directory of a finished run")
    figures.add_argument(
        "--format", choices=["pdf", "svg", "png"], default="pdf", help="default: pdf"
    )
    figures.add_argument("--out", metavar="DIR", help="default: RESULT/figures")
    return parser


def _splitting(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("what is held out").add_argument
    add("--folds", type=int, metavar="K", help="number of folds (default 3)")
    add(
        "--by",
        choices=["condition", "observable", "time"],
        help="default: condition, or time where there are too few",
    )
    add(
        "--stratify",
        nargs="+",
        metavar="COLUMN",
        help="condition-table columns to balance (default: inferred)",
    )
    add("--repeats", type=int, metavar="N", help="deal the folds this many times (default 1)")
    add(
        "--holdout",
        metavar="QUERY",
        help='one split that tests on the matching conditions, e.g. "NaCl >= 0.4"',
    )
    add(
        "--leave-out",
        nargs="*",
        metavar="COLUMN",
        help="hold out each level of the columns in turn; with none, each condition",
    )
    add("--always-train", metavar="QUERY", help="conditions that are never held out")


def _fitting(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--starts",
        type=int,
        metavar="N",
        help="local fits in each search (default: until independent searches agree)",
    )


def _starting(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--start",
        metavar="FILE",
        help="begin the fit to all the data from a pyPESTO result, a parameter table or a result",
    )


def _inputs(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("hidden inputs").add_argument
    add(
        "--states", nargs="+", metavar="ID", help="the states that may have an input (default: all)"
    )
    add(
        "--knots",
        nargs="+",
        type=float,
        metavar="T",
        help="the knots' times, or one number for their count (default: up to 12)",
    )


def _edits(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("repair").add_argument
    add(
        "--candidate",
        action="append",
        metavar="EDIT",
        help='also try this, e.g. "remove R1" or "A -> New; k * A"; repeatable',
    )
    add("--only-candidates", action="store_true", help="try nothing but the given candidates")
    add(
        "--forbid",
        action="append",
        metavar="EDIT",
        help="never propose this edit, this kind of edit, or any with this id; repeatable",
    )
    add(
        "--max-edits",
        type=int,
        metavar="N",
        help="go on to further edits while they are supported (default 3)",
    )


def _planting(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add(
        "--noise",
        nargs="+",
        type=float,
        metavar="F",
        help="shares of each series' mean (default 0.025 0.075 0.125)",
    )
    add("--cases", type=int, metavar="N", help="cases for each noise level (default 50)")
    add(
        "--inputs",
        type=int,
        metavar="N",
        help="inputs or flaws planted at once (default 1)",
    )
    add(
        "--parameter-error",
        type=float,
        metavar="F",
        help="relative SD of errors in the kinetic parameters (default 0)",
    )
    add(
        "--estimate",
        action="store_true",
        help="estimate the parameters too (default: hold them, as the paper does)",
    )


def _running(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("running").add_argument
    add(
        "--out",
        metavar="DIR",
        help="where results go (default: petabval-COMMAND-HASH)",
    )
    add(
        "--overwrite",
        action="store_true",
        help="replace the result there, once the new one is whole",
    )
    add("--seed", type=int, default=0, metavar="N", help="default 0")
    add("--jobs", type=int, metavar="N", help="processes (default: all cores)")
    add(
        "--time-budget",
        type=float,
        metavar="SECONDS",
        help="end the searches after this long; a long budget lets hard fits search further",
    )
    add("--scheduler", metavar="ADDRESS", help="run on a Dask cluster")
