"""The value side of a condition: a scalar, a list or operators, each compiled to a test of one value."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

import re2

from forwarder.fields import as_number
from forwarder.text import as_text, suggest
from forwarder.yamlfile import MistakeAt, as_list

Predicate = Callable[[Any], bool]
Lists = Mapping[str, list[Any]]


def compile_value(spec: Any, lists: Lists, fold: bool = False) -> Predicate:
    """The predicate is given None for a missing field."""
    if not isinstance(spec, dict):
        return _equals(_operands(spec), fold)
    fold = _flag(spec.get("ignore_case", fold))
    parts = []
    for name, operand in spec.items():
        try:
            if name != "ignore_case":
                parts.append(_operator(name, operand, lists, fold))
        except ValueError as error:
            raise MistakeAt([name, *getattr(error, "location", ())], str(error)) from None
    if not parts:
        raise ValueError("this tests nothing. Give a value, or an operator such as `contains`")
    return parts[0] if len(parts) == 1 else lambda value: all(part(value) for part in parts)


def exact_values(spec: Any, lists: Lists) -> tuple[str, ...]:
    """The values that a valid `spec` compares with letter for letter, whether to want them or to rule them out."""
    if not isinstance(spec, dict):
        return tuple(map(as_text, as_list(spec)))
    if _flag(spec.get("ignore_case", False)):
        return ()
    listed = spec.get("in", [])
    parts = [listed if isinstance(listed, list) else lists[str(listed)], spec.get("not", [])]
    return tuple(value for part in parts for value in exact_values(part, lists))


def _operator(name: str, operand: Any, lists: Lists, fold: bool) -> Predicate:
    if name == "not":
        negated = compile_value(operand, lists, fold)
        return lambda value: not negated(value)
    if name == "exists":
        wanted = _flag(operand)
        return lambda value: (value is not None) is wanted
    if name == "in":
        if not isinstance(operand, list) and str(operand) not in lists:
            raise ValueError(f"there is no list `{operand}`.{suggest(operand, lists) or ' Add it under `lists`.'}")
        return _equals(_operands(operand) if isinstance(operand, list) else lists[str(operand)], fold)
    if name in COMPARISONS:
        return _any_item(_comparison(COMPARISONS[name], operand))
    if name in TEXT_OPERATORS:
        test = TEXT_OPERATORS[name]([as_text(item) for item in _operands(operand)], fold)
        return _any_item(lambda value: test(as_text(value)))
    raise ValueError(f"unknown operator.{suggest(name, NAMES) or ' The operators are ' + ', '.join(NAMES) + '.'}")


def _flag(operand: Any) -> bool:
    if str(operand).lower() not in ("true", "false"):
        raise ValueError(f"expected true or false, not `{operand}`")
    return str(operand).lower() == "true"


def _operands(spec: Any) -> list[Any]:
    operands = spec if isinstance(spec, list) else [spec]
    if not operands or None in operands:
        raise ValueError("the value is empty. Give one, or test for a missing field with {exists: false}")
    if any(isinstance(operand, dict | list) for operand in operands):
        raise ValueError("expected plain values here. For alternatives, make the whole condition a list")
    return operands


def _any_item(test: Predicate) -> Predicate:
    def holds(value: Any) -> bool:
        if isinstance(value, list):
            return any(map(holds, value))
        return value is not None and test(value)

    return holds


def _equals(operands: list[Any], fold: bool) -> Predicate:
    texts = {as_text(operand).casefold() if fold else as_text(operand) for operand in operands}
    numbers = {as_number(operand) for operand in operands} - {None}
    wants_number = any(as_number(operand) == operand for operand in operands)
    flags = {as_text(operand).lower() for operand in operands if isinstance(operand, bool)}

    def test(value: Any) -> bool:
        if isinstance(value, str):
            if (value.casefold() if fold else value) in texts:
                return True
            return (wants_number and as_number(value) in numbers) or (bool(flags) and value.lower() in flags)
        if value is None or isinstance(value, list):
            return any(map(test, value or ()))
        # An id of 19 digits is text in a file, and too long to compare as a float.
        return (isinstance(value, int) and as_text(value) in texts) or as_number(value) in numbers

    return test


def _comparison(compare: Callable[[float, float], bool], operand: Any) -> Predicate:
    bound = as_number(operand)
    if bound is None:
        raise ValueError(f"expected a number, not `{operand}`")
    return lambda value: (number := as_number(value)) is not None and compare(number, bound)


def _substring(found: Callable[[str, str], bool]) -> Callable[[list[str], bool], Predicate]:
    def build(operands: list[str], fold: bool) -> Predicate:
        parts = [operand.casefold() for operand in operands] if fold else operands

        def test(text: str) -> bool:
            text = text.casefold() if fold else text
            for part in parts:  # noqa: SIM110 - twice as fast as `any`
                if found(text, part):
                    return True
            return False

        return test

    return build


def pattern_set(patterns: list[str], fold: bool = False) -> Any:
    """An RE2 set: its `Match` gives the positions of the patterns that a text has, in one linear pass."""
    options = re2.Options()
    options.log_errors, options.case_sensitive = False, not fold
    compiled = re2.Set.SearchSet(options)
    for pattern in patterns:
        try:
            re2.compile(pattern, options)  # The set would not say what is wrong.
        except re2.error as error:
            reason = error.args[0].decode(errors="replace")
            raise ValueError(f"not an RE2 pattern: {reason}. RE2 has no look-around or back-references") from None
        compiled.Add(pattern)
    try:
        compiled.Compile()
    except re2.error:
        raise ValueError("this is too large for RE2. Use smaller repeat counts, or fewer patterns") from None
    return compiled


def _regex(operands: list[str], fold: bool) -> Predicate:
    search = pattern_set(operands, fold).Match
    return lambda text: search(text) is not None


COMPARISONS = {"gt": operator.gt, "gte": operator.ge, "lt": operator.lt, "lte": operator.le}
TEXT_OPERATORS = {
    "contains": _substring(operator.contains),
    "startswith": _substring(str.startswith),
    "endswith": _substring(str.endswith),
    "regex": _regex,
}
NAMES = [*TEXT_OPERATORS, *COMPARISONS, "exists", "in", "not", "ignore_case"]
