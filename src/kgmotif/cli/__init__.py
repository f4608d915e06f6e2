"""The command line: parse, call, render.

Commands import what they need when they run, so that `--help` loads no numerical library.

The commands:

    answer_commands     `recommend`, `score`, `explain`, `similar` and `audience`
    demo_command, datasets_command, inspect_command, mine_command, profile_command, fit_command,
    evaluate_command, serve_command, rules_command, complete_command
                        one command each
    compiling_ahead     shortens the first demo

What they take:

    groups              lets a command take a dataclass of options as one parameter
    options             single options that several commands share
    data_options        what to read
    table_options       how an ambiguous table is laid out
    user_options        whom to answer for
    asking_options      the horizon, seen items, a cart and unknown ids
    steering_options    filters, muting, boosting and diversity
    mine_options        the query and the search of `mine`
    contrast_options    its labels, and the graph that it applies its patterns to
    cluster_options     running on Dask
    output_options      where the result goes
    repeats             refuses two values for one option
    updated_model       a model file with the updates in its store

What they give:

    views, mine_views, rule_views, schema_views, evaluate_views
                        how each kind of result looks in each format
    output              writes a result in the format that was asked for
    terminal            aligned tables, notes and progress bars
"""

import gc
import sys
from typing import Annotated

import typer

from kgmotif.advice import for_command_line
from kgmotif.cli import (
    answer_commands,
    complete_command,
    datasets_command,
    demo_command,
    evaluate_command,
    fit_command,
    inspect_command,
    mine_command,
    profile_command,
    rules_command,
    serve_command,
)
from kgmotif.cli.repeats import RepeatCheckingCommand
from kgmotif.cli.terminal import reporting
from kgmotif.errors import KgmotifError
from kgmotif.files import guarding_inputs
from kgmotif.text import printable

app = typer.Typer(
    help="Mine knowledge graphs, and recommend items with reasons you can check.",
    epilog="Start with: kgmotif demo. For a command's options: kgmotif COMMAND --help.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(demo_command.demo)
app.command()(datasets_command.datasets)
app.command()(inspect_command.inspect)
app.command()(mine_command.mine)
app.command()(rules_command.rules)
app.command()(complete_command.complete)
app.command()(profile_command.profile)
app.command()(fit_command.fit)
app.command()(answer_commands.recommend)
app.command()(answer_commands.score)
app.command()(answer_commands.explain)
app.command()(answer_commands.similar)
app.command()(answer_commands.audience)
app.command(context_settings={"allow_extra_args": True})(evaluate_command.evaluate)
app.command()(serve_command.serve)
for _command in app.registered_commands:
    _command.cls = RepeatCheckingCommand


def _print_version(is_wanted: bool) -> None:
    if is_wanted:
        from importlib.metadata import version

        print("kgmotif", version("kgmotif"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """The entry point of the `kgmotif` program."""
    # Numba and Polars make a million objects as they load, which the collector need not visit,
    # on the way in or out. That is a fifth of a short command's time.
    gc.set_threshold(200_000)
    try:
        run(sys.argv[1:])
    finally:
        # PyTorch's Triton would report what is frozen as leaked.
        if "torch" not in sys.modules:
            gc.freeze()


def run(arguments: list[str]) -> None:
    """Run one command line, and exit. A user's mistake is printed without a traceback."""
    try:
        with reporting(), guarding_inputs():
            app(arguments, prog_name="kgmotif")
    except (KgmotifError, OSError) as error:
        print(f"Error: {printable(str(for_command_line(error)))}", file=sys.stderr)
        sys.exit(1)
    except MemoryError as error:
        print(f"Error: There is not enough free memory. {error}".strip(), file=sys.stderr)
        sys.exit(1)
