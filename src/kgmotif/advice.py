"""Messages that name an option as the caller would write it: a keyword, or a flag."""

from string import Formatter
from typing import Self


class Advice(str):
    """A message in two wordings. As text it is the one for Python.

    It carries both, so it may be made in a thread or on a cluster's worker, which does not know
    who called.

    Attributes:
        with_flags: The wording for the command line.
    """

    with_flags: str

    def __new__(cls, with_keywords: str, with_flags: str = "") -> Self:
        message = super().__new__(cls, with_keywords)
        message.with_flags = with_flags or with_keywords
        return message


def advice(template: str, **values: object) -> Advice:
    """Fill a template as `str.format` does. A field such as `{--max-depth}` is an option.

    A value stays as it is, unless it is itself an `Advice` or an error with one.

    >>> message = advice("Nothing is in {file}. Raise {--max-depth}.", file="max_depth.csv")
    >>> print(message)
    Nothing is in max_depth.csv. Raise max_depth.
    >>> print(message.with_flags)
    Nothing is in max_depth.csv. Raise --max-depth.
    """
    fields = [field for _, field, _, _ in Formatter().parse(template) if field]
    flags = {field: field for field in fields if field.startswith("--")}
    keywords = {field: field.removeprefix("--").replace("-", "_") for field in flags}
    flagged_values = {name: for_command_line(value) for name, value in values.items()}
    return Advice(template.format(**values, **keywords), template.format(**flagged_values, **flags))


def for_command_line(message: object) -> object:
    """The wording with flags of an `Advice`, or of an error with one. All else stays as it is."""
    if isinstance(message, Exception) and message.args and isinstance(message.args[0], Advice):
        return message.args[0].with_flags
    return message.with_flags if isinstance(message, Advice) else message
