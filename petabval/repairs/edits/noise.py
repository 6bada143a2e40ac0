"""The noise is of another form than the tables state."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from petabval.repairs.draft import Writer
from petabval.repairs.edits.base import Edit, Texts
from petabval.repairs.network import Network
from petabval.repairs.screen import Promise, Screen

# Each form's sigma, and the words for it.
_FORMS = {
    "additive": ("{sd}", "additive"),
    "proportional": ("{cv} * abs({y})", "proportional"),
    "combined": ("sqrt({sd}^2 + ({cv} * ({y}))^2)", "additive plus proportional"),
    "log-normal": ("{cv}", "log-normal"),
}


@dataclass(frozen=True)
class Noise(Edit):
    """Its target is empty if it is about all the observables."""

    form: str
    observables: tuple[str, ...]

    kind = "noise"

    @classmethod
    def propose(cls, network: Network) -> Iterator[Self]:
        design = network.problem.design
        names = tuple(design.rows["observable"].unique())
        unloggable = set(design.rows["observable"][design.reported <= 0])
        for target in ("", *(names if len(names) > 1 else ())):
            own = (target,) if target else names
            for form in _FORMS:
                if form != "log-normal" or unloggable.isdisjoint(own):
                    yield cls(target, form, own)

    def __str__(self) -> str:
        return f"noise {self.form} of {self.target}" if self.target else f"noise {self.form}"

    @property
    def stem(self) -> str:
        return ""

    def family(self, network: Network) -> str:
        return "noise of one observable" if self.target else self.kind

    def screen(self, screen: Screen) -> Promise:
        """With the fitted values as they are. A refit under the right weights gains more."""
        gain, guess = 0.0, dict[str, float]()
        for name in self.observables:
            own, values = screen.kept((Noise, self.form, name), lambda: self._fit(screen, name))  # noqa: B023
            gain, guess = gain + own, guess | {f"{k}_{name}": v for k, v in values.items()}
        return Promise(gain, [guess])

    @np.errstate(all="ignore")
    def _fit(self, screen: Screen, name: str) -> tuple[float, dict[str, float]]:
        design = screen.design
        rows = (design.rows["observable"] == name).to_numpy() & ~design.noise.censored
        data, y = design.data[rows], screen.y[rows]
        errors, size = data - y, float(np.abs(data).max(initial=0)) or 1.0
        shapes = {
            "additive": [(1.0, 0.0)],
            "proportional": [(0.0, 1.0)],
            "combined": [(share * size, 1.0) for share in (0.003, 0.03, 0.3)],
            "log-normal": [(0.0, 1.0)],
        }[self.form]
        if self.form == "log-normal":
            errors = data * np.log(data / y)
        options = []
        for sd, cv in shapes:
            sigma = np.hypot(sd, cv * (data if self.form == "log-normal" else y))
            level = float(np.sqrt(np.mean((errors / sigma) ** 2)))
            loglik = np.nan_to_num(
                -np.sum(np.log(2 * np.pi * (level * sigma) ** 2) + 1) / 2, nan=-np.inf
            )
            level = level if 0 < level < 10 * max(size, 1) else 0.1
            values = {k: level * v for k, v in (("sd", sd), ("cv", cv)) if v}
            options.append((float(loglik), values))
        loglik, values = max(options, key=lambda option: option[0])
        before = design.noise[rows].loglik(data, y, screen.sigma[rows]).sum()
        return float(max(2 * (loglik - before), -1e6)), values

    def apply(self, writer: Writer) -> None:
        for name in self.observables:
            keys = [key for key in ("sd", "cv") if f"{key}_{name}" in writer.guess]
            ids = {key: writer.table_parameter(f"{key}_{name}") for key in keys}
            y = writer.problem.observable_cell(name, "observableFormula")
            scale = "log" if self.form == "log-normal" else "lin"
            sigma = _FORMS[self.form][0].format(y=y, **ids)
            writer.problem = writer.problem.with_noise(name, sigma, scale)

    def describe(self, network: Network, values: Texts) -> str:
        return f"the noise{self._of} is {_FORMS[self.form][1]}"

    def advise(self, network: Network, values: Texts) -> str:
        return f"Let the noise{self._of} be {_FORMS[self.form][1]}, and estimate its size."

    @property
    def _of(self) -> str:
        return f" of {self.target}" if self.target else ""

    def claims(self, network: Network) -> list[str]:
        grows = [] if self.form == "additive" else ["the noise grows with the signal"]
        own = [f"the mistake is in how {self.target} is measured"] if self.target else []
        return [*grows, "the noise model is wrong", *own]
