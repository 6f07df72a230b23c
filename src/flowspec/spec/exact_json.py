"""JSON whose numbers keep every digit, on the way in and on the way out."""

import json
from typing import Any

NOT_FINITE = {"NaN": "NaN", "Infinity": "Infinity", "+Infinity": "Infinity", "-Infinity": "-Infinity"}
NOT_FINITE |= {"INF": "Infinity", "+INF": "Infinity", "-INF": "-Infinity"}
_encode = json.JSONEncoder(ensure_ascii=False, default=str).encode


class Number(str):
    """As it was written."""


class Integer(Number):
    pass


def dump(value: Any) -> str:
    if isinstance(value, Number) and value not in NOT_FINITE:
        return value
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, dict):
        return "{" + ",".join(f"{_encode(str(key))}:{dump(member)}" for key, member in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(dump, value)) + "]"
    return _encode(value)
