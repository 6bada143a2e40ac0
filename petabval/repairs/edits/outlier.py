"""One measurement is a slip, or a few are."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from petabval.errors import listing
from petabval.repairs.draft import Writer
from petabval.repairs.edits.base import Edit, Texts
from petabval.repairs.network import Network
from petabval.repairs.screen import Promise, Screen

_MOST_JOINED = 4
_SCREENED = 12  # of the largest residuals
_SUSPECT = 9.0  # the gain of three sigmas


@dataclass(frozen=True)
class Outlier(Edit):
    """The written problem keeps them, with a sigma so wide that they have no weight."""

    rows: tuple[int, ...]
    places: tuple[str, ...]

    kind = "outlier"

    @classmethod
    def propose(cls, network: Network) -> Iterator[Self]:
        design = network.problem.design
        for row in design.rows[~design.noise.censored].itertuples():
            condition = design.experiments[row.experiment].condition
            place = f"{row.observable} in {condition} at time {row.time:g}"
            yield cls(condition, (row.Index,), (place,))

    @classmethod
    def joined(cls, ranked: Sequence[tuple[Self, Promise]]) -> Iterator[tuple[Self, Promise]]:
        """One slip inflates the noise, and so hides the next."""
        for count in range(2, min(len(ranked), _MOST_JOINED) + 1):
            edits, promises = zip(*ranked[:count], strict=True)
            if promises[0].gain > _SUSPECT / 2 and promises[-1].gain > 0.1 * promises[0].gain:
                rows, places = tuple(e.rows[0] for e in edits), tuple(e.places[0] for e in edits)
                guess = {k: v for promise in promises for k, v in promise.guesses[0].items()}
                gain = sum(promise.gain for promise in promises)
                yield cls(edits[0].target, rows, places), Promise(gain, [guess])

    def __str__(self) -> str:
        return f"outlier {', '.join(self.places)}"

    @property
    def site(self) -> object:
        return self.kind, self.rows[0]

    @property
    def picks(self) -> int:
        return len(self.rows)

    def ids(self, network: Network) -> set[str]:
        return {self.target, *network.problem.design.rows["observable"].iloc[list(self.rows)]}

    def screen(self, screen: Screen) -> Promise:
        (row,), residuals = self.rows, screen.residuals
        sizes = screen.kept(Outlier, lambda: np.abs(screen.errors) / np.sqrt(residuals.freedom))
        if sizes[row] < screen.kept((Outlier, "least"), lambda: np.sort(sizes)[-_SCREENED:][0]):
            return Promise(0.0, [{str(row): 10.0}])
        gain, shift = screen.explain(
            screen.one_sigma * (np.arange(len(sizes)) == row), -np.inf, np.inf
        )
        # Against the noise that is left without the few largest residuals.
        noise = min(1.0, 1.5 * float(np.median(sizes[residuals.pool == residuals.pool[row]])))
        factor = 10 ** np.ceil(np.log10(max(abs(shift) / max(noise, 1e-3), 10)))
        return Promise(gain, [{str(row): float(factor)}])

    def apply(self, writer: Writer) -> None:
        for row in self.rows:
            writer.problem = writer.problem.with_wider_noise(row, writer.guess[str(row)])

    def describe(self, network: Network, values: Texts) -> str:
        return f"{listing(self.places)} {'is a slip' if len(self.rows) == 1 else 'are slips'}"

    def advise(self, network: Network, values: Texts) -> str:
        data = network.problem.design.data[list(self.rows)]
        named = listing(
            f"{place} ({value:g})" for place, value in zip(self.places, data, strict=True)
        )
        slips = f"is {named} a slip" if len(self.rows) == 1 else f"are {named} slips"
        return f"Check the lab book: {slips}?"

    def claims(self, network: Network) -> list[str]:
        observable = network.problem.design.rows["observable"].iloc[self.rows[0]]
        odd = f"something is odd in {self.target}"
        return ["a measurement is a slip", odd, f"the mistake is in how {observable} is measured"]
