"""Tell a misspelt column or key, which would be ignored, from one of the user's own."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher


def likely_name(name: str, missing: Iterable[str], present: Iterable[str] = ()) -> str | None:
    """The missing name that this one resembles, unless a present one explains it."""
    own = _letters(name)
    if any(_shortens(own, _letters(other)) for other in present):
        return None
    near = [right for right in missing if _misspells(own, right) or _shortens(own, _letters(right))]
    return max(near, key=lambda right: _likeness(own, _letters(right)), default=None)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]|\(optional\)", "", name.lower())


def _likeness(a: str, b: str) -> float:
    return SequenceMatcher(None, a, b).ratio()


def _misspells(own: str, right: str) -> bool:
    """As noiseDistributions does. A short last word may be another one, as in measurementTime."""
    whole, last = _letters(right), re.findall(r"[A-Z]?[a-z]+", right)[-1].lower()
    stem = whole.removesuffix(last)
    rest = own.removeprefix(stem)
    is_other_word = own.startswith(stem) and len(rest) > 3 and _likeness(rest, last) < 0.6
    return _likeness(own, whole) >= 0.85 and not is_other_word


def _shortens(own: str, whole: str) -> bool:
    """As preeqConditionId and transformation do."""
    letters = iter(whole)
    is_abbreviation = own[:3] == whole[:3] and all(letter in letters for letter in own)
    return 2 * len(own) > len(whole) and (is_abbreviation or whole.endswith(own))
