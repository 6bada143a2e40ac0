"""The results of tasks as JSON and back, exactly.

What is decoded may come from anyone. It selects among the fixed types here and petabval's own
dataclasses, which are filled in field by field. Nothing that it names is imported or called.
"""

import copy
import sys
from base64 import b64decode, b64encode
from collections import Counter, defaultdict
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np


def encode(value: Any) -> Any:
    """JSON's own scalars stand for themselves. All else is a list that starts with its tag."""
    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if kind in (list, tuple):
        return [kind.__name__, [encode(item) for item in value]]
    if kind in (dict, Counter) or (kind is defaultdict and value.default_factory is float):
        return [kind.__name__, [[encode(key), encode(item)] for key, item in value.items()]]
    if isinstance(value, np.generic):
        return ["scalar", encode(np.array(value))]
    if kind is np.ndarray and not value.dtype.hasobject:
        order = "F" if value.flags.fnc else "C"  # BLAS rounds differently in each
        content = b64encode(value.tobytes(order)).decode()
        return ["array", value.dtype.str, list(value.shape), order, content]
    if kind is np.random.Generator and isinstance(value.bit_generator, np.random.PCG64):
        return ["generator", value.bit_generator.state]
    if _is_our_dataclass(kind):
        bare = copy.copy(value)  # without the caches that it would not send to a worker either
        values = {field.name: encode(getattr(bare, field.name)) for field in fields(bare)}
        return ["dataclass", kind.__module__, kind.__name__, values]
    raise TypeError(f"A task's result holds a {kind.__name__}, which the journal cannot keep.")


def decode(data: Any) -> Any:
    match data:
        case None | bool() | int() | float() | str():
            return data
        case ["list", items]:
            return [decode(item) for item in items]
        case ["tuple", items]:
            return tuple(decode(item) for item in items)
        case ["dict", pairs]:
            return {decode(key): decode(item) for key, item in pairs}
        case ["Counter", pairs]:
            return Counter(decode(["dict", pairs]))
        case ["defaultdict", pairs]:
            return defaultdict(float, decode(["dict", pairs]))
        case ["scalar", array]:
            return decode(array)[()]
        case ["array", str(dtype), shape, order, content]:
            # NumPy refuses to make objects from a buffer.
            return np.frombuffer(b64decode(content), dtype).reshape(shape, order=order).copy(order)
        case ["generator", state]:
            bits = np.random.PCG64()
            bits.state = state
            return np.random.Generator(bits)
        case ["dataclass", module, name, values]:
            return _fill(vars(sys.modules[module])[name], values)
    raise ValueError("This is not an encoded value.")


def _fill(kind: Any, values: dict[str, Any]) -> Any:
    if not _is_our_dataclass(kind) or list(values) != [field.name for field in fields(kind)]:
        raise ValueError("This is none of petabval's dataclasses.")
    instance = object.__new__(kind)
    for name, data in values.items():
        object.__setattr__(instance, name, decode(data))
    return instance


def _is_our_dataclass(kind: Any) -> bool:
    return isinstance(kind, type) and is_dataclass(kind) and kind.__module__.startswith("petabval.")
