"""COMBINE archives: a ZIP file whose manifest names the PEtab YAML."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

from petabval.errors import InputError
from petabval.problem.problem import Problem
from petabval.runtime import write_bytes

MAX_EXPANDED_BYTES = 500_000_000
MAX_ENTRIES = 10_000
_SPECIFICATIONS = "http://identifiers.org/combine.specifications"


@contextmanager
def unpacked(path: Path) -> Iterator[tuple[Path, Path]]:
    """Yield a temporary copy of the archive's contents, and the YAML file in it."""
    with TemporaryDirectory() as directory:
        root = Path(directory).resolve()
        try:
            with zipfile.ZipFile(path) as archive:
                entries = archive.infolist()
                size = sum(entry.file_size for entry in entries)
                if size > MAX_EXPANDED_BYTES or len(entries) > MAX_ENTRIES:
                    raise InputError(
                        f"{path} expands to {size:,} bytes in {len(entries):,} files; the limits "
                        f"are {MAX_EXPANDED_BYTES:,} and {MAX_ENTRIES:,}."
                    )
                archive.extractall(root)
            manifest = ElementTree.parse(root / "manifest.xml").getroot()
        except (
            zipfile.BadZipFile,
            ElementTree.ParseError,
            FileNotFoundError,
            RuntimeError,
        ) as error:
            raise InputError(f"{path} is not a COMBINE archive with a manifest: {error}") from None
        yamls = [c for c in manifest if c.get("location", "").endswith((".yaml", ".yml"))]
        chosen = [c for c in yamls if c.get("master") in ("true", "1")] or yamls
        if len(chosen) != 1:
            raise InputError(f"{path}: the manifest must mark one PEtab YAML file as the master.")
        try:
            yield root, root / chosen[0].attrib["location"]
        except InputError as error:
            raise InputError(str(error).replace(str(root), str(path))) from None


def write_omex(problem: Problem, path: Path) -> None:
    formats = {".xml": "sbml", ".yaml": f"petab.version-{problem.version}"}
    manifest = ElementTree.Element("omexManifest", xmlns=f"{_SPECIFICATIONS}/omex-manifest")
    ElementTree.SubElement(manifest, "content", location=".", format=f"{_SPECIFICATIONS}/omex")
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in problem.files.items():
            archive.writestr(name, text)
            kind = formats.get(Path(name).suffix)
            tsv = "http://purl.org/NET/mediatypes/text/tab-separated-values"
            entry = {"location": name, "format": f"{_SPECIFICATIONS}/{kind}" if kind else tsv}
            ElementTree.SubElement(
                manifest, "content", entry, master=str(name == "problem.yaml").lower()
            )
        archive.writestr(
            "manifest.xml", ElementTree.tostring(manifest, "utf-8", xml_declaration=True)
        )
    write_bytes(path, content.getvalue())
