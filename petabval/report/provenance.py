"""What every report says of its run: the software, the failures and the warnings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from petabval.errors import listing
from petabval.fitting import GAUSS_NEWTON, LBFGSB
from petabval.report.page import Page

_OWN = {
    GAUSS_NEWTON: "petabval's trust-region Gauss-Newton method",
    LBFGSB: "SciPy's L-BFGS-B on adjoint gradients",
}


@dataclass(frozen=True)
class Provenance:
    versions: Mapping[str, str]
    seed: int
    warnings: Sequence[str]
    failures: Mapping[str, int]  # starts of fits, by cause
    optimizers: Sequence[str]  # the local searches that ran

    def added_to(self, page: Page) -> Page:
        versions = self.versions
        software = (
            f"The analysis used petabval {versions['petabval']} with seed {self.seed}, on"
            " problems in PEtab format (Schmiester et al. 2021), simulated with AMICI"
            f" {versions['amici']} (Fröhlich et al. 2021)."
        )
        if self.optimizers:
            theirs = f"of pyPESTO {versions['pypesto']} (Schälte et al. 2023)"
            names = (_OWN.get(name, f"the {name} {theirs}") for name in self.optimizers)
            software += (
                " Fits were sought by basin hopping from independent starts, with"
                f" {' or '.join(names)} as the local search."
            )
        used = ", ".join(f"{name} {number}" for name, number in versions.items())
        return replace(
            page,
            trust=[*page.trust, *describe_failures(self.failures), *self.warnings],
            methods=f"{page.methods} {software}",
            footer=f"Made with {used}.",
        )


def describe_failures(failures: Mapping[str, int]) -> list[str]:
    """One sentence, or none."""
    causes = sorted(failures, key=lambda cause: -failures[cause])
    counted = listing((f"{failures[cause]} as {cause}" for cause in causes), 3)
    return [f"{sum(failures.values())} starts of fits failed: {counted}."] if failures else []


def describe_budget(seconds: float) -> str:
    return f"The time budget of {seconds:g} s ran out, so the searches were cut short."
