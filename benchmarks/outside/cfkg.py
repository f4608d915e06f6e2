"""hopwise's CFKG, on exported events and facts.

It has a vector for each user, so it is fitted again on all training events, for as many epochs as
were best in validation.
"""

import contextlib
import tempfile
import time
from itertools import count, islice
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from hopwise.config import Config
from hopwise.data import create_dataset, data_preparation
from hopwise.utils import get_model, get_trainer, init_seed
from validation import Validation, read_options

SETTINGS = {"embedding_size": 64, "learning_rate": 0.003, "train_batch_size": 4096}


def write_atomic_files(histories, exported):
    """Write the data in hopwise's format. It offers a download only if the folder is missing."""
    Path("ours").mkdir(exist_ok=True)
    users = np.repeat(np.arange(len(histories)), [len(items) for items in histories])
    events = pd.DataFrame({"user": users, "item": np.concatenate(histories)})
    links = pd.read_csv(exported / "links.csv")
    facts = pd.read_csv(exported / "facts.csv")
    links = links[links["item"].isin(events["item"]) & links["node"].isin(facts["subject"])]
    # hopwise drops the events of an item that has no facts, so each of those gets a blank one.
    bare = np.setdiff1d(events["item"], links["item"])
    nodes = [f"bare-{item}" for item in bare]
    links = pd.concat([links, pd.DataFrame({"item": bare, "node": nodes})])
    facts = pd.concat([facts, pd.DataFrame({"subject": nodes, "predicate": -1, "object": -1})])
    for suffix, table, names in (
        ("inter", events, ["user", "item"]),
        ("kg", facts, ["head", "relation", "tail"]),
        ("link", links, ["item", "entity"]),
    ):
        header = [f"{name}_id:token" for name in names]
        table.to_csv(f"ours/ours.{suffix}", sep="\t", header=header, index=False)


def epochs(histories, n_items, exported, seed):
    """Yield the scores after each epoch."""
    write_atomic_files(histories, exported)
    settings = SETTINGS | {
        "data_path": ".",
        "seed": seed,
        "use_gpu": False,
        "log_wandb": False,
        "show_progress": False,
        "eval_args": {"split": {"RS": [1.0, 0.0, 0.0]}},
    }
    config = Config(model="CFKG", dataset="ours", config_dict=settings)
    init_seed(seed, reproducibility=True)
    data = create_dataset(config)
    batches = data_preparation(config, data)[0]
    assert len(batches.dataset) == sum(map(len, histories))
    model = get_model("CFKG")(config, batches.dataset)
    trainer = get_trainer(config["MODEL_TYPE"], "CFKG")(config, model)
    users, items = (data.field2id_token[field][1:].astype(int) for field in ("user_id", "item_id"))
    for epoch in count():
        trainer._train_epoch(batches, epoch)
        # What `predict` gives, for all pairs at once. An item with no events ranks last.
        table = np.full((len(histories), n_items), -1e9, np.float32)
        with torch.no_grad():
            heads = model.user_embedding.weight[1:] + model.relation_embedding.weight[-1]
            tails = model.entity_embedding.weight[1 : len(items) + 1]
            table[np.ix_(users, items)] = heads @ tails.T
        yield table


def main():
    # It stays at the level of popularity for many epochs, so it needs much patience.
    options = read_options(__doc__, epochs=120, patience=40)
    validation = Validation(options)
    folder = options.folder.resolve()
    shared = (validation.n_items, folder, options.seed)
    # hopwise writes its logs into the working folder.
    with tempfile.TemporaryDirectory(dir=folder) as scratch, contextlib.chdir(scratch):
        for epoch, table in enumerate(epochs(validation.earlier, *shared), 1):
            validation.improves(table)
            if validation.has_stalled or epoch == options.epochs:
                break
        final = islice(epochs(validation.histories, *shared), validation.best_epoch - 1, None)
        np.save(folder / "cfkg.npy", next(final))
    print(f"Refitted for {validation.best_epoch} epochs, {time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    main()
