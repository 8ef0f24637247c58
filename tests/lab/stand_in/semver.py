"""Choosing a tag by a version range, such as ">=1.2.0 <2", "1.x", "~1.2" or "^1.2.3"."""

import operator
import re
from collections.abc import Iterable

_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_TERM = re.compile(r"(>=|<=|!=|[><=~^]?)\s*v?([\dxX*][\d.xX*]*)(-[\w.]+)?")


def _meets(version: list[int], relation: str, text: str) -> bool:
    bound = [int(part) for part in text.split(".") if part.isdigit()]
    prefix = version[: len(bound)]
    if relation in _COMPARISONS:
        return bool(_COMPARISONS[relation](prefix, bound))
    if relation in ("~", "^"):
        first_nonzero = next((i for i, part in enumerate(bound) if part), len(bound) - 1)
        fixed = min(2, len(bound)) if relation == "~" else first_nonzero + 1
        return prefix >= bound and version[:fixed] == bound[:fixed]
    return (prefix == bound) != (relation == "!=")


def newest_match(tags: Iterable[str], constraint: str) -> str | None:
    """A pre-release counts only if the range mentions one."""
    alternatives = [_TERM.findall(part) for part in constraint.split("||")]
    candidates = []
    for tag in tags:
        if parsed := re.fullmatch(r"v?(\d+)\.(\d+)\.(\d+)(-[\w.-]+)?(\+.*)?", tag):
            version, pre_release = [int(parsed[i]) for i in (1, 2, 3)], parsed[4] or ""
            if any(
                terms
                and all(_meets(version, relation, text) for relation, text, _ in terms)
                and (not pre_release or any(suffix for _, _, suffix in terms))
                for terms in alternatives
            ):
                candidates.append((version, not pre_release, pre_release, tag))
    return max(candidates)[-1] if candidates else None
