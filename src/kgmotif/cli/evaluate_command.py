"""The command that compares models."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from kgmotif.cli.data_options import DataOptions, describe
from kgmotif.cli.groups import with_groups
from kgmotif.cli.options import MODEL_HELP, Seed, options_in
from kgmotif.cli.output_options import OutputOptions
from kgmotif.errors import InputError
from kgmotif.files import check_writable, replacing

_option = options_in("Split")


@dataclass(frozen=True)
class SplitOptions:
    """What to hold out for testing, named like the keywords of `split`."""

    protocol: Annotated[
        str | None,
        _option("NAME", "later (default, with dates), last-out (without), random or new-items."),
    ] = None
    at: Annotated[str | None, _option("TIME", "Test on events from this time on.")] = None
    days: Annotated[
        float | None, _option("N", "Test on this many days: from --at, or the last ones.")
    ] = None
    test: Annotated[str | None, _option("FILE", "Test on these, laid out as the events.")] = None
    test_share: Annotated[float, _option("SHARE", "What random and new-items hold out.")] = 0.2
    min_rating: Annotated[float | None, _option("R", "Drop lower ratings before splitting.")] = None
    ties: Annotated[
        str, _option("RULE", "The order of events at one time: keep, shuffle or auto.")
    ] = "auto"


@with_groups
def evaluate(
    context: typer.Context,
    model: Annotated[list[str] | None, typer.Option(metavar="NAME...", help=MODEL_HELP)] = None,
    task: Annotated[
        str | None, typer.Option(metavar="NAME", help="Just one of ranking, rating and reasons.")
    ] = None,
    seen: Annotated[
        Literal["exclude", "allow", "only"] | None,
        typer.Option(help="Rank just new items (exclude), just repeats (only), or all (allow)."),
    ] = None,
    shuffled_graph: Annotated[
        bool, typer.Option("--shuffled-graph", help="Also fit on a shuffled graph, as a control.")
    ] = False,
    k: Annotated[
        list[int] | None,
        typer.Option("-k", metavar="K", ge=1, help="A cut-off. Repeats. By default 5, 10 and 20."),
    ] = None,
    negatives: Annotated[
        int,
        typer.Option(
            metavar="N", ge=1, help="Random items that a test item meets in the sampled ranking."
        ),
    ] = 99,
    reason_users: Annotated[
        int, typer.Option(metavar="N", ge=1, help="Users whose reasons are tested.")
    ] = 200,
    chart: Annotated[Path | None, typer.Option(metavar="FILE", help="Also draw an .svg.")] = None,
    seed: Seed = 0,
    *,
    split_options: SplitOptions,
    data_options: DataOptions,
    output_options: OutputOptions,
) -> None:
    """Compare models on one split of the events.

    Name several, as in --model taste ease popularity. By default, taste meets the baselines
    trending and own-frequent where they apply.
    """
    from kgmotif.cli.evaluate_views import comparison_result
    from kgmotif.evaluation import comparison
    from kgmotif.evaluation.chart import chart_of
    from kgmotif.evaluation.splits import split

    output = output_options.checked()
    if chart:
        check_writable(chart)
        if chart.suffix.lower() != ".svg":
            raise InputError(f"The chart is SVG: end {chart} in .svg.")
    names = [*(model or []), *context.args]
    titled = {name: name for name in names}
    models = comparison.checked_models(titled, task, seed) if names else None
    data = data_options.read()
    describe(data)
    splitting = asdict(split_options)
    if split_options.test:
        # The options that settle the events' table hold for this one too.
        as_events = replace(data_options, interactions=[split_options.test])
        splitting["test"] = as_events.keywords()["interactions"]
    held = split(data, **splitting, seed=seed)
    table = comparison.evaluate(
        held,
        models,
        task=task,
        seen=seen,
        shuffled_graph=shuffled_graph,
        ks=k or comparison.CUT_OFFS,
        negatives=negatives,
        reason_users=reason_users,
        seed=seed,
    )
    output.write(comparison_result(table))
    if chart:
        with replacing(chart) as file:
            file.write(chart_of(table).encode())
