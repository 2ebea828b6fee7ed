"""The JSON form of a result, which docs/results.md specifies."""

import datetime
import json
import math
import operator
from collections.abc import Hashable
from dataclasses import asdict, replace
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from gingham._data.names import Names, are_positions, as_names, join_levels
from gingham._data.values import Floats
from gingham._io.files import reading_whole
from gingham._results.arrays import decode_array, decode_arrays, encode_arrays
from gingham._results.details import Details, ViewShape
from gingham._results.members import Members
from gingham._results.migration import infer_details
from gingham._results.profiles import Profiles
from gingham._results.record import Origin, Record, Scoring
from gingham._results.validation import (
    check_details,
    check_fields,
    check_origin,
    check_plain,
    is_count,
    is_number,
    list_of,
    of_type,
)
from gingham._util.atomic import writing
from gingham._util.errors import DataWarning, LimitError, warn
from gingham._util.types import PathLike
from gingham._util.wording import listed, shown

_FORMAT = "gingham.biclusters"
_FORMAT_VERSION = 2
# Results compress some 5 to 20 times, and no engine numbers more rows or columns than this.
_MAX_EXPANSION, _MAX_NAMES = 100, 2**32


def to_json(record: Record) -> str:
    document = {
        "format": _FORMAT,
        "format_version": _FORMAT_VERSION,
        "origin": asdict(record.origin),
        "details": asdict(record.details),
        "row_names": _encode_names(record.rows.names),
        "column_names": _encode_names(record.columns.names),
        "biclusters": [
            {
                "score": score,
                "rows": _encode_members(record.rows, at),
                "columns": _encode_members(record.columns, at),
            }
            for at, score in enumerate(record.scores.tolist())
        ],
        "activities": record.activities and _encode_profiles(record.activities),
        "weights": record.weights and _encode_profiles(record.weights),
        "stability": encode_arrays(record.stability),
        "scoring": encode_scoring(record.scoring),
    }
    return json.dumps(document, allow_nan=False) + "\n"


def write_record(record: Record, path: PathLike) -> None:
    with writing(path) as file:
        file.write(to_json(record))


def read_record(path: PathLike) -> Record:
    with reading_whole(path, _MAX_EXPANSION) as text:
        try:
            document = json.loads(text)
        except (json.JSONDecodeError, RecursionError) as error:
            raise ValueError(f"it is not a whole saved result, which is JSON ({error})") from None
        if not isinstance(document, dict) or document.get("format") != _FORMAT:
            raise ValueError("it is not a saved gingham result")
        if (version := document.get("format_version")) not in (1, _FORMAT_VERSION):
            raise ValueError(
                f"its format version is {shown(version)}, and this release reads up to "
                f"{_FORMAT_VERSION}; upgrade gingham"
            )
        try:
            return _decode_record(document)
        except (LookupError, TypeError, ValueError, OverflowError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise ValueError(f"the saved result is damaged ({cause}); save it again") from None


def _decode_record(document: dict[str, Any]) -> Record:
    for part in ("origin", "row_names", "column_names"):
        check_plain(document[part])
    biclusters = _as_list(document["biclusters"])
    rows, columns = (
        _decode_members(_decode_names(document[f"{side}_names"]), biclusters, f"{side}s")
        for side in ("row", "column")
    )
    scores = [bicluster["score"] for bicluster in biclusters]
    if not all(map(is_number, scores)):
        raise ValueError("a score is not a finite number")
    origin = Origin(**document["origin"])
    check_origin(origin)
    sizes = len(scores), len(columns.names)
    is_first_format = document["format_version"] == 1
    details = decode_details(
        infer_details(origin, *sizes) if is_first_format else document["details"]
    )
    check_details(details, origin, *sizes)
    record = Record(rows, columns, np.array(scores, dtype=np.float64), origin, details)
    if is_first_format:
        return record
    return replace(
        record,
        activities=_decode_profiles(document, "activities", len(scores), len(rows.names)),
        weights=_decode_profiles(document, "weights", *sizes),
        stability=_decode_stability(document["stability"], len(scores)),
        scoring=decode_scoring(document["scoring"], len(scores)),
    )


def _encode_profiles(profiles: Profiles) -> dict[str, Any]:
    compact = profiles.compact()
    return {"table": encode_arrays(compact.table), "used": compact.used.tolist()}


def _decode_profiles(
    document: dict[str, Any], key: str, count: int, length: int
) -> Profiles | None:
    if (encoded := document[key]) is None:
        return None
    table = decode_array(encoded["table"])
    if table.dtype != np.float32 or table.shape[1:] != (length,) or not np.isfinite(table).all():
        raise ValueError(f"its {key} are not rows of {length:,} finite numbers")
    check_fields(encoded, used=list_of(lambda at: is_count(at) and at < len(table), count))
    return Profiles(table, np.array(encoded["used"], dtype=np.intp))


def _decode_stability(encoded: Any, count: int) -> Floats | None:
    if encoded is None:
        return None
    shares = decode_array(encoded).astype(np.float64)
    if shares.shape != (count,) or ((shares < 0) | (shares > 1)).any():
        raise ValueError("its stability is not a share for each bicluster")
    return shares


def encode_scoring(scoring: Scoring | None) -> dict[str, Any] | None:
    if scoring is None:
        return None
    return {"fields": encode_arrays(scoring.fields), "used": scoring.used.tolist()}


def decode_scoring(encoded: Any, count: int) -> Scoring | None:
    if encoded is None:
        return None
    check_plain(encoded)
    check_fields(encoded, fields=of_type(dict), used=list_of(is_count, count))
    return Scoring(decode_arrays(encoded["fields"]), np.array(encoded["used"], dtype=np.intp))


def decode_details(encoded: dict[str, Any]) -> Details:
    details = Details(**encoded)
    if details.views is None:
        return details
    return replace(details, views=[ViewShape(**view) for view in _as_list(details.views)])


def _as_list(value: object) -> list[Any]:
    if not isinstance(value, list):
        raise ValueError(f"{shown(value)} is not a list")
    return value


def _encode_members(members: Members, bicluster: int) -> dict[str, list[float]]:
    span = members.span(bicluster)
    return {
        "indices": members.indices[span].tolist(),
        "signs": members.signs[span].tolist(),
        "strengths": members.strengths[span].tolist(),
    }


def _decode_members(names: Names, biclusters: list[Any], side: str) -> Members:
    parts = [[np.zeros(0, dtype)] for dtype in (np.intp, np.int8, np.float64)]
    for at, bicluster in enumerate(biclusters):
        indices, signs, strengths = (
            _as_list(bicluster[side][part]) for part in ("indices", "signs", "strengths")
        )
        if not _are_members(indices, signs, strengths, len(names)):
            raise ValueError(f"the {side} of bicluster {at} are not valid")
        for part, values in zip(parts, (indices, signs, strengths), strict=True):
            part.append(np.array(values, part[0].dtype))
    indptr = np.cumsum([len(indices) for indices in parts[0]], dtype=np.intp)
    return Members(names, indptr, *(np.concatenate(part) for part in parts))  # type: ignore[arg-type]


def _are_members(indices: list[Any], signs: list[Any], strengths: list[Any], length: int) -> bool:
    return (
        len(indices) == len(signs) == len(strengths)
        and {*map(type, indices)} <= {int}
        and all(map(operator.lt, [-1, *indices], [*indices, length]))
        and {*signs} <= {-1, 0, 1}
        and {*map(type, strengths)} <= {int, float}
        and all(map(math.isfinite, strengths))
    )


def _encode_names(names: Names) -> dict[str, Any]:
    unknown: list[Hashable] = []
    encoded: dict[str, Any] = {"levels": [_encode_name(name, unknown) for name in names.names]}
    if are_positions(names):
        encoded["count"] = len(names)
    else:
        encoded["values"] = [_encode_name(name, unknown) for name in names.tolist()]
    if unknown:
        warn(
            DataWarning,
            f"JSON has no form for the names {listed(unknown)}, so they are saved as text",
        )
    return encoded


def _decode_names(encoded: dict[str, Any]) -> Names:
    levels = [_decode_name(name) for name in _as_list(encoded["levels"])]
    if "count" in encoded:
        if not is_count(encoded["count"]) or len(levels) != 1:
            raise ValueError(f"{shown(encoded)} is not a count of names")
        if encoded["count"] > _MAX_NAMES:
            raise LimitError(
                f"it declares {encoded['count']:,} rows or columns, but the limit is {_MAX_NAMES:,}"
            )
        return pd.RangeIndex(encoded["count"], name=levels[0])
    values = [_decode_name(name) for name in _as_list(encoded["values"])]
    if len(levels) > 1:
        if not all(isinstance(name, tuple) and len(name) == len(levels) for name in values):
            raise ValueError("a name does not have a part for each level")
        parts = [as_names(name[at] for name in values) for at in range(len(levels))]
        return join_levels(parts, levels)
    return as_names(values).set_names(levels)


def _encode_name(name: Any, unknown: list[Hashable]) -> Any:
    match name:
        case None | str() | int():
            return name
        case float():
            return name if math.isfinite(name) else {"float": str(name)}
        case np.number() | np.bool_():
            return _encode_name(name.item(), unknown)
        case tuple():
            return [_encode_name(part, unknown) for part in name]
        case datetime.datetime() if _is_beyond_iso(name):
            pass
        case datetime.datetime():
            # pandas 2 has pytz's zones, which keep their name under another attribute.
            zone = getattr(name.tzinfo, "key", getattr(name.tzinfo, "zone", None))
            return {"datetime": name.isoformat(), "zone": zone}
        case datetime.date():
            return {"date": name.isoformat()}
    unknown.append(name)
    return str(name)


def _is_beyond_iso(moment: datetime.datetime) -> bool:
    """pandas can hold and print such years, but cannot read them back."""
    return moment.year < datetime.MINYEAR or moment.year > datetime.MAXYEAR


def _decode_name(name: Any) -> Any:
    match name:
        case list():
            return tuple(_decode_name(part) for part in name)
        case {"float": str(text)}:
            return float(text)
        case {"datetime": str(text), "zone": None}:
            return pd.Timestamp(text)
        case {"datetime": str(text), "zone": str(zone)}:
            # pandas alone would take "dateutil/" and a path as a file to open.
            moment = pd.Timestamp(text).tz_convert(ZoneInfo(zone).key)
            if _is_beyond_iso(moment):
                raise ValueError(f"{shown(text)} is out of range in its zone")
            return moment
        case {"date": str(text)}:
            return datetime.date.fromisoformat(text)
        case dict():
            raise ValueError(f"{shown(name)} is not a name")
    return name
