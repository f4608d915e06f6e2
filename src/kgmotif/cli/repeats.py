"""A command that drops no value of its command line."""

import os
from pathlib import Path
from typing import Any

from typer.core import TyperCommand, TyperOption

from kgmotif.errors import InputError

_TAKES_A_PATTERN = "--interactions"


class RepeatCheckingCommand(TyperCommand):
    """A command that refuses two values for an option that takes one.

    Typer alone would keep the last, and say nothing.
    """

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        args = _with_expanded_pattern(args)
        for option, values in self._single_values(ctx, args).items():
            if len(set(values)) > 1:
                # The values are not shown, since an address may hold a password.
                names = "/".join([*option.opts, *option.secondary_opts])
                raise InputError(
                    f"{names} takes one value, and is given {len(values)} times. Keep one."
                )
        return super().parse_args(ctx, args)

    def _single_values(self, ctx: Any, args: list[str]) -> dict[TyperOption, list[Any]]:
        """All that was typed for each option that takes one value."""
        options = [each for each in self.params if isinstance(each, TyperOption)]
        single = [option for option in options if not option.multiple]
        for option in single:
            option.multiple = True
        parser = self.make_parser(ctx)
        for option in single:
            option.multiple = False
        typed = parser.parse_args(list(args))[0]
        return {option: typed.get(option.name or "", []) for option in single}


def _with_expanded_pattern(words: list[str]) -> list[str]:
    """The words, with the option repeated for each file that a shell made of its `*.csv`."""
    expanded: list[str] = []
    for word in words:
        if expanded[-2:-1] == [_TAKES_A_PATTERN] and _is_file_like(word, expanded[-1]):
            expanded.append(_TAKES_A_PATTERN)
        expanded.append(word)
    return expanded


def _is_file_like(word: str, previous: str) -> bool:
    if word.startswith("-") or not os.path.lexists(word):
        return False
    path = Path(word)
    has_same_suffix = path.suffix == Path(previous).suffix
    is_in_same_folder = path.parent == Path(previous).parent and path.parent != Path()
    return has_same_suffix or is_in_same_folder
