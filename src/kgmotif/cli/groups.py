"""Lets a command take a group of options as one dataclass."""

from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any


@dataclass(frozen=True)
class OptionGroup:
    """Options that are None unless given, and are named as the library's keywords are."""

    def given(self, base: "type[OptionGroup] | None" = None) -> dict[str, Any]:
        """The options that are set, of all or of those that come from one base class."""
        values = {field.name: getattr(self, field.name) for field in fields(base or self)}
        return {name: value for name, value in values.items() if value not in (None, [])}


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Decorate a command, so that a parameter whose type is a dataclass stands for its fields.

    Typer sees each field as an option, and the command gets the filled dataclass.
    """
    groups: dict[str, Any] = {}
    shown: list[Parameter] = []
    for name, parameter in signature(command).parameters.items():
        if isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation):
            groups[name] = parameter.annotation
            shown += signature(parameter.annotation).parameters.values()
        else:
            shown.append(parameter)

    @wraps(command)
    def grouped(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in fields(group)})
        command(**values)

    keywords = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in shown]
    grouped.__signature__ = Signature(keywords)  # type: ignore[attr-defined]
    grouped.__annotations__ = {parameter.name: parameter.annotation for parameter in shown}
    return grouped
