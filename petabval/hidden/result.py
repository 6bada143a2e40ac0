"""The result of a search for hidden inputs."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
import xarray as xr

from petabval.errors import listing
from petabval.report import Page
from petabval.results import Result

LIKELY = 0.5
DEN_AREA = 0.05  # of a state's size: below it, DEN has selected nothing


@dataclass(frozen=True, eq=False, repr=False)
class HiddenInputs(Result):
    states: pd.DataFrame
    inputs: pd.DataFrame
    interactions: pd.DataFrame
    fit: pd.DataFrame  # each measurement, simulated without and with the inputs
    trajectories: pd.DataFrame
    suggestions: pd.DataFrame  # further measurements, the most useful first
    posterior: xr.Dataset  # of chain and draw, as ArviZ takes it

    @property
    def augmented(self) -> Any:
        """A petab problem with the inputs as estimated parameters, which are nominally zero."""
        return self.problems["augmented"].to_petab()

    @property
    def found(self) -> pd.DataFrame:
        """The rows of `states` that probably have an input."""
        if self.run["hidden"]["method"] == "bden":
            # A state that the data barely see follows the prior, which other inputs can lift.
            probability, is_seen = self.states["probability"], self.states["detection_limit"] < 5
            return self.states[(probability > 0.9) | ((probability > LIKELY) & is_seen)]
        areas = self.states["relative_area"]
        return self.states[areas > max(DEN_AREA, 0.2 * areas.max())]

    def label(self, state: str) -> str:
        name = self.problems["original"].system.names.get(state, state)
        return state if name == state else f"{name} ({state})"

    def chi2(self, *, before: bool) -> float:
        """Against the sigmas of the fit without inputs."""
        design, fit = self.problems["original"].design, self.fit
        y = fit["simulation_before" if before else "simulation"].to_numpy()
        return float(
            (design.noise.residuals(design.data, y, fit["sigma_before"].to_numpy()) ** 2).sum()
        )

    def main_table(self) -> pd.DataFrame:
        return self.states.iloc[:, :5].dropna(axis=1, how="all")

    def verdict(self) -> list[str]:
        facts, found, states = self.run["hidden"], self.found, self.states
        is_bden = facts["method"] == "bden"
        if len(found):
            named = [
                self.label(r.stateId) + f", with probability {r.probability:.2f}" * is_bden
                for r in found.itertuples()
            ]
            sentences = [
                "Something that the model lacks acts on"
                f" {'; on '.join(named[:5])}{'; and on others' * (len(named) > 5)}."
            ]
        elif is_bden and facts["any_input"] > 0.9:
            likeliest = listing(map(self.label, states["stateId"][:3]))
            sentences = [
                "Something that the model lacks acts on it, but the data do not say where. The"
                f" likeliest are {likeliest}."
            ]
        else:
            sentences = [
                "No single state is likely to have a hidden input"
                + (f": the probability of any is {facts['any_input']:.2f}." if is_bden else ".")
            ]
        if len(found) or facts.get("any_input", 0) > 0.9:
            sentences.append(
                f"Inputs take chi-square from {self.chi2(before=True):.1f} to"
                f" {self.chi2(before=False):.1f}, on {len(self.fit)} measurements."
            )
        for _, group in states.groupby("group", sort=False):
            if len(group) > 1 and (
                group["stateId"].isin(found["stateId"]).any() or group["probability"].sum() > LIKELY
            ):
                sentences.append(
                    f"Inputs on {listing(map(self.label, group['stateId']))} can mimic each other."
                )
        if len(unseen := states["stateId"][~states["visible"]]):
            sentences.append(f"The data cannot see {listing(map(self.label, unseen))}.")
        if is_bden and not facts["converged"]:
            sentences.append(
                "The sampler's budget ended before it converged, so take the probabilities as"
                " rough."
            )
        return sentences

    def page(self) -> Page:
        from petabval.hidden.page import hidden_page  # matplotlib is slow to import

        return hidden_page(self)

    def files(self) -> dict[str, bytes]:
        packed = {name: {"zlib": True, "complevel": 1} for name in self.posterior.data_vars}
        content = self.posterior.to_netcdf(engine="h5netcdf", group="posterior", encoding=packed)
        return super().files() | {"posterior.nc": bytes(content)}

    @classmethod
    def read_others(cls, directory: Path, record: dict[str, Any]) -> dict[str, Any]:
        return {
            "posterior": xr.load_dataset(
                directory / "posterior.nc", engine="h5netcdf", group="posterior"
            )
        }
