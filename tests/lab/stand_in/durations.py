"""Go's way of writing durations."""

import re

_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600}


def seconds(duration: str) -> float:
    return sum(float(n) * _UNITS[unit] for n, unit in re.findall(r"([\d.]+)(ms|s|m|h)", duration))


def duration(total: float) -> str:
    if total < 1:
        return f"{total * 1000:g}ms"
    minutes, rest = divmod(total, 60)
    hours, minutes = divmod(int(minutes), 60)
    return (f"{hours}h" if hours else "") + (f"{minutes}m" if total >= 60 else "") + f"{rest:g}s"
