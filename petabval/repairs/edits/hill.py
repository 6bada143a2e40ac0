"""A rate is a Hill function of a state or a stimulus."""

from dataclasses import dataclass

from petabval.repairs.draft import Draft, Guess
from petabval.repairs.edits.base import Texts
from petabval.repairs.edits.rate_law import RateLaw
from petabval.repairs.network import Network
from petabval.repairs.screen import Screen

_EXPONENTS = (1.25, 12.0)  # nearer to 1, it is saturation
_TINY = 1e-9  # a power of zero has no derivative by its exponent


@dataclass(frozen=True)
class Hill(RateLaw):
    kind = "hill"

    def limits(self, network: Network) -> set[str]:
        return {f"saturate {self.target} in {self.modifier}"}

    def guesses(self, screen: Screen) -> list[Guess]:
        network, size = screen.network, screen.size(self.modifier)
        is_free = network.has_free_rate(network.processes[self.target])
        return [
            {"K": share * size, "n": 2.5} | ({} if is_free else {"top": 2 * share * size})
            for share in (0.5, 0.12, 0.03)
        ]

    def change(self, draft: Draft) -> None:
        """At K the rate stays as it was."""
        half, exponent = draft.parameter("K"), draft.parameter("n", _EXPONENTS)
        top = draft.parameter("top") if "top" in draft.guess else 2 * half
        power = (abs(draft[self.modifier]) / half + _TINY) ** exponent
        draft.replace(
            draft.network.processes[self.target], self.modifier, top * power / (1 + power)
        )

    def describe(self, network: Network, values: Texts) -> str:
        return f"{self.target} is {self._function(values)}"

    def advise(self, network: Network, values: Texts) -> str:
        return f"Make {self.named(network)} {self._function(values)}."

    def _function(self, values: Texts) -> str:
        return f"a Hill function of {self.modifier}, K = {values['K']} and n = {values['n']}"
