"""Arrays within JSON, as base64 of their bytes: exact, and far quicker than a list of numbers."""

import base64
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gingham._results.validation import check_fields, is_count, list_of, of_type

_TYPES = ("float32", "float64", "uint32", "int64")


def encode_arrays(value: Any) -> Any:
    """``value`` with a JSON object in place of each array, and of each number that JSON lacks."""
    if isinstance(value, dict):
        return {key: encode_arrays(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [encode_arrays(part) for part in value]
    if not (
        isinstance(value, np.ndarray) or (isinstance(value, float) and not math.isfinite(value))
    ):
        return value
    array = np.asarray(value)
    data = array.astype(array.dtype.newbyteorder("<"), copy=False).tobytes()
    return {
        "dtype": array.dtype.name,
        "shape": array.shape,
        "base64": base64.b64encode(data).decode(),
    }


def decode_arrays(value: Any) -> Any:
    if isinstance(value, list):
        return [decode_arrays(part) for part in value]
    if not isinstance(value, dict):
        return value
    if "base64" in value:
        return decode_array(value)[()]
    return {key: decode_arrays(part) for key, part in value.items()}


def decode_array(encoded: dict[str, Any]) -> NDArray[Any]:
    check_fields(encoded, dtype=_TYPES.__contains__, shape=list_of(is_count), base64=of_type(str))
    dtype = np.dtype(encoded["dtype"])
    data = base64.b64decode(encoded["base64"], validate=True)
    return np.frombuffer(data, dtype.newbyteorder("<")).astype(dtype).reshape(encoded["shape"])
