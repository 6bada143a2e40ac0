"""Parse SBML, and refuse what is not a system of ordinary differential equations."""

from xml.parsers import expat

import libsbml

from petabval.errors import InputError, listing
from petabval.model.mathml import from_mathml

MAX_STATES = 5_000
MAX_DEPTH = 150
MAX_OPERANDS = 5_000


def parse_sbml(text: str) -> libsbml.SBMLDocument:
    _check_nesting(text)
    document = libsbml.readSBMLFromString(text)
    for index in range(document.getNumErrors()):
        error = document.getError(index)
        if error.isError() or error.isFatal():
            raise InputError(f"line {error.getLine()}: {' '.join(error.getMessage().split())}")
    if document.getModel() is None:
        raise InputError("there is no SBML model in it.")
    return document


def _check_nesting(text: str) -> None:
    """libSBML reads by recursion, and nests the terms of a sum, so either can crash it."""
    parser, children = expat.ParserCreate(), [0]
    tags = [""]

    def enter(tag: str, _: object) -> None:
        children[-1] += 1
        too_long = tags[-1].endswith("apply") and children[-1] > MAX_OPERANDS
        if too_long or len(tags) > MAX_DEPTH:
            raise InputError(
                f"line {parser.CurrentLineNumber}: this is nested over {MAX_DEPTH} deep, or has "
                f"over {MAX_OPERANDS:,} operands. Split the formula into rules."
            )
        tags.append(tag)
        children.append(0)

    def leave(_: str) -> None:
        del tags[-1], children[-1]

    parser.StartElementHandler, parser.EndElementHandler = enter, leave
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise InputError(f"line {error.lineno}: {expat.ErrorString(error.code)}.") from None


def check_support(document: libsbml.SBMLDocument) -> None:
    model = document.getModel()
    packages = {document.getPlugin(i).getPackageName() for i in range(document.getNumPlugins())}
    # libSBML calls these required, though the first is core SBML and the others only draw.
    packages -= {"l3v2extendedmath", "layout", "render"}
    if (comp := model.getPlugin("comp")) is not None and not comp.getNumSubmodels():
        packages.remove("comp")
    unsupported = {
        "algebraic rules": [
            f"line {rule.getLine()}"
            for rule in model.getListOfRules()
            if rule.isAlgebraic() and rule.isSetMath()
        ],
        "fast reactions": [
            r.getId() for r in model.getListOfReactions() if r.isSetFast() and r.getFast()
        ],
        "events with a delay": [
            e.getId() or f"line {e.getLine()}" for e in model.getListOfEvents() if _is_delayed(e)
        ],
        "required SBML packages": sorted(filter(document.getPackageRequired, packages)),
    }
    for feature, places in unsupported.items():
        if places:
            raise InputError(
                f"{feature} are not supported ({listing(places)}). Restate the model as plain ODEs."
            )
    if (size := max(model.getNumSpecies(), model.getNumRules() // 4)) > MAX_STATES:
        raise InputError(f"it has {size:,} states or more, and the limit is {MAX_STATES:,}.")


def _is_delayed(event: libsbml.Event) -> bool:
    if not (event.isSetDelay() and event.getDelay().isSetMath()):
        return False
    return not from_mathml(event.getDelay().getMath(), event.getModel()).is_zero


def promote_local_parameters(document: libsbml.SBMLDocument) -> None:
    options = libsbml.ConversionProperties()
    options.addOption("promoteLocalParameters", True)
    if document.convert(options) != libsbml.LIBSBML_OPERATION_SUCCESS:
        raise InputError("its local parameters cannot be read. Check it in an SBML validator.")
