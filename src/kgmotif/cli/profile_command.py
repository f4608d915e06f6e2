"""The `profile` command: users' patterns, from a model or mined from data."""

from dataclasses import dataclass
from typing import Annotated

from kgmotif.cli.asking_options import ScoreFlags
from kgmotif.cli.cluster_options import ClusterOptions, parquet_folder, read_on
from kgmotif.cli.data_options import DataOptions
from kgmotif.cli.groups import OptionGroup, with_groups
from kgmotif.cli.options import ModelOrData, options_in, require_one
from kgmotif.cli.output_options import OutputOptions
from kgmotif.cli.steering_options import ReweighingFlags
from kgmotif.cli.terminal import log
from kgmotif.cli.user_options import UserOptions
from kgmotif.errors import InputError
from kgmotif.text import count_of

_option = options_in("Mining, from data")


@dataclass(frozen=True)
class MiningOptions(OptionGroup):
    """How to mine profiles from data, named like the keywords of `mine_profiles`."""

    method: Annotated[str | None, _option("NAME", "chunking (the default), closed or all.")] = None
    min_count: Annotated[
        int | None,
        _option(
            "N", "The fewest of a user's n items with a pattern. By default ln n, at least 2.", ge=1
        ),
    ] = None
    max_edges: Annotated[int | None, _option("N", "The most edges in a pattern.", ge=1)] = None
    max_depth: Annotated[
        int | None, _option("N", "Properties to follow from an item; 1 by default.", ge=1)
    ] = None
    abstract: Annotated[
        list[str] | None, _option("NAME", "A class whose members stand for the class. Repeats.")
    ] = None
    max_embeddings: Annotated[
        int | None, _option("N", "A limit on the ways that one pattern can grow.", ge=1)
    ] = None
    max_patterns: Annotated[int | None, _option("N", "Stop if a user has more patterns.", ge=1)] = (
        None
    )


@with_groups
def profile(
    model_file: ModelOrData = None,
    *,
    whom: UserOptions,
    asking: ScoreFlags,
    steering: ReweighingFlags,
    mining_options: MiningOptions,
    data_options: DataOptions,
    cluster_options: ClusterOptions,
    output_options: OutputOptions,
) -> None:
    """Show the patterns in users' items.

    Say whose with --user, --history or --all. From data, it only mines, so they have no weights.
    """
    from kgmotif.cli import views
    from kgmotif.cli.updated_model import updated_model
    from kgmotif.features.mine import mine_profiles

    require_one(**whom.by_flag())
    past = whom.source(data_options.given())
    ids = whom.ids(data_options.given())
    options = asking.given() | steering.given()
    mining = mining_options.given()
    if model_file is None and steering.given():
        raise InputError("--mute, --boost and --ignore need a MODEL.")
    if model_file is None and asking.given():
        raise InputError("--horizon and --unknown need a MODEL.")
    if model_file is None and past is not None:
        raise InputError("A history needs a MODEL. From data, give --user or --all.")
    if model_file and (data_options.are_given(whom.history_file or whom.user_file) or mining):
        raise InputError(
            "A MODEL has its own data and way of mining. Give MODEL or data, not both."
        )
    if cluster_options.scheduler is not None:
        folder = parquet_folder(whom.all_users, output_options)
        with cluster_options.connected(folder) as cluster:
            if model_file:
                cluster.profiles(model_file, folder, store=data_options.store, **options)
            else:
                cluster.mine_profiles(read_on(cluster, data_options), folder, **mining)
        return
    output = output_options.checked()
    if model_file is None:
        data = data_options.read()
        mined = mine_profiles(data, users=ids, **mining)
        log.info(f"Mined {count_of(mined.n_patterns, 'pattern')}.")
        output.write(views.profiles(mined))
        return
    with updated_model(model_file, data_options.store, is_brief=whom.are_few) as model:
        profiles = model.profiles(model.users if whom.all_users else ids, history=past, **options)
    output.write(views.profiles(profiles))
