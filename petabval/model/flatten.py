"""A model with submodels, from SBML's comp package, as one plain model."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import unquote, urlsplit

import libsbml

from petabval.errors import InputError
from petabval.model.document import parse_sbml

MAX_SUBMODELS = 5_000


def flatten(text: str, path: Path, read: Callable[[Path], str]) -> str:
    """`text` is that of the file at `path`. Other files are opened through `read` alone.

    libSBML gets copies that refer only to each other, so it can look nowhere else.
    """
    document = parse_sbml(text)
    comp = document.getModel().getPlugin("comp")
    if comp is None or not comp.getNumSubmodels():
        return text
    files = _Files(path, document, read)
    files.count_submodels(path, "", ())
    with TemporaryDirectory() as directory:
        copies = {file: Path(directory, f"{i}.xml") for i, file in enumerate(files.documents)}
        for file, part in files.documents.items():
            externals = _externals(part)
            for index in reversed(range(len(externals))):
                if source := files.sources.get((file, externals[index].getId())):
                    externals[index].setSource(copies[source].name)
                    externals[index].unsetMd5()
                else:
                    part.getPlugin("comp").removeExternalModelDefinition(index)
            copies[file].write_text(libsbml.writeSBMLToString(part), encoding="utf-8")
        whole = libsbml.readSBMLFromFile(str(copies[path]))
        options = libsbml.ConversionProperties()
        options.addOption("flatten comp", True)
        if whole.convert(options) != libsbml.LIBSBML_OPERATION_SUCCESS:
            errors = map(whole.getError, range(whole.getNumErrors()))
            reasons = " ".join(" ".join(e.getMessage() for e in errors if e.isError()).split())
            raise InputError(f"its submodels cannot be joined. {reasons[:600]}")
    return str(libsbml.writeSBMLToString(whole))


def _externals(document: libsbml.SBMLDocument) -> list[libsbml.ExternalModelDefinition]:
    comp = document.getPlugin("comp")
    return [] if comp is None else list(comp.getListOfExternalModelDefinitions())


class _Files:
    """The files that a model uses, each found relative to the one that names it."""

    def __init__(
        self, path: Path, document: libsbml.SBMLDocument, read: Callable[[Path], str]
    ) -> None:
        self.documents, self._read = {path: document}, read
        self.sources: dict[tuple[Path, str], Path] = {}  # of each external model in use

    def count_submodels(self, file: Path, name: str, within: tuple[tuple[Path, str], ...]) -> int:
        """Of the model of this name, by default the file's main one, at all levels."""
        document = self.documents[file]
        model = document.getModel()
        name = name or model.getId()
        if (file, name) in within:
            raise InputError(f"the model {name} in {file.name} contains itself.")
        within = (*within, (file, name))
        for external in _externals(document):
            if external.getId() == name:
                source = self.sources[file, name] = self._open(file, external.getSource())
                return self.count_submodels(source, external.getModelRef(), within)
        if name != model.getId():
            comp = document.getPlugin("comp")
            model = None if comp is None else comp.getModelDefinition(name)
        if model is None:
            raise InputError(f"{file.name} has no model {name}, which a submodel needs.")
        count, comp = 0, model.getPlugin("comp")
        for submodel in () if comp is None else comp.getListOfSubmodels():
            count += 1 + self.count_submodels(file, submodel.getModelRef(), within)
            if count > MAX_SUBMODELS:
                raise InputError(f"it has more than {MAX_SUBMODELS:,} submodels, the limit.")
        return count

    def _open(self, file: Path, source: str) -> Path:
        parts = urlsplit(source)
        if parts.scheme not in ("", "file") or parts.netloc:
            raise InputError(
                f"a submodel comes from {source}, and nothing is downloaded. Save that file beside"
                f" {file.name}, and give its name as the source."
            )
        path = (file.parent / unquote(parts.path)).resolve()
        known = {other.resolve(): other for other in self.documents}
        if path not in known:
            text = self._read(path)
            try:
                self.documents[path] = parse_sbml(text)
            except InputError as error:
                raise InputError(f"{path.name}: {error}") from None
        return known.get(path, path)
