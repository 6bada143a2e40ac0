"""The kinds of edit, one to a file."""

from petabval.repairs.edits.activate import Activate
from petabval.repairs.edits.add import Add
from petabval.repairs.edits.base import Edit
from petabval.repairs.edits.delay import Delay
from petabval.repairs.edits.free import Free
from petabval.repairs.edits.given import Given, GivenReaction
from petabval.repairs.edits.hill import Hill
from petabval.repairs.edits.inhibit import Inhibit
from petabval.repairs.edits.initial import Initial
from petabval.repairs.edits.mediate import Mediate
from petabval.repairs.edits.noise import Noise
from petabval.repairs.edits.offset import Offset
from petabval.repairs.edits.outlier import Outlier
from petabval.repairs.edits.pool import Pool
from petabval.repairs.edits.relabel import Relabel
from petabval.repairs.edits.remove import Remove
from petabval.repairs.edits.saturate import Saturate
from petabval.repairs.edits.vary import Vary

KINDS: dict[str, type[Edit]] = {
    kind.kind: kind
    for kind in (
        *(Outlier, Relabel, Offset, Noise, Initial, Free, Vary),
        *(Saturate, Hill, Delay, Pool, Mediate, Remove, Add, Activate, Inhibit),
    )
}

__all__ = ["KINDS", "Activate", "Add", "Edit", "Given", "GivenReaction", "Inhibit", "Remove"]
