"""RecTools' SASRec with the full softmax loss, on exported events."""

import numpy as np
import pandas as pd
import torch
from pytorch_lightning import Callback, Trainer, seed_everything
from rectools.dataset import Dataset
from rectools.models import SASRecModel
from rectools.models.nn.item_net import IdEmbeddingsItemNet
from rectools.models.nn.transformers.lightning import TransformerLightningModule
from validation import Validation, read_options

LENGTH = 50
SETTINGS = {
    "n_blocks": 2,
    "n_heads": 1,
    "n_factors": 64,
    "dropout_rate": 0.2,
    "lr": 0.003,
    "batch_size": 16,
}


class FlatSoftmax(TransformerLightningModule):
    """RecTools' loss for unweighted events, without transposing the logits, which is slow."""

    @classmethod
    def _calc_softmax_loss(cls, logits, y, w):
        return torch.nn.functional.cross_entropy(logits.flatten(0, 1), y.flatten(), ignore_index=0)


def sessions(histories):
    """The histories cut into windows, because RecTools trains only on a session's end."""
    windows = [
        items[max(end - LENGTH - 1, 0) : end]
        for items in histories
        for end in range(len(items), 1, -LENGTH)
    ]
    items = np.concatenate(windows)
    events = {
        "user_id": np.repeat(np.arange(len(windows)), [len(window) for window in windows]),
        "item_id": items,
        "weight": 1.0,
        "datetime": pd.to_datetime(np.arange(len(items)), unit="s"),
    }
    return Dataset.construct(pd.DataFrame(events))


@torch.no_grad()
def scores(module, histories, n_items):
    """Each user's score for each item.

    An item that training never met is left out of a history, and ranks last.
    """
    known = np.array(module.item_external_ids[1:], np.int64)
    inner = np.zeros(n_items, np.int64)
    inner[known] = np.arange(1, len(known) + 1)
    recent = [inner[items][inner[items] > 0][-LENGTH:] for items in histories]
    padded = torch.tensor(np.array([np.pad(items, (LENGTH - len(items), 0)) for items in recent]))
    network = module.torch_model.eval()
    vectors = network.item_model.get_all_embeddings()
    table = np.full((len(histories), n_items), -1e9, np.float32)
    table[:, known] = network.encode_sessions({"x": padded}, vectors)[:, -1] @ vectors[1:].T
    network.train()
    return table


class KeepBest(Callback):
    """Saves the scores of the best epoch. They have the validation event as input too."""

    def __init__(self, validation, path):
        self.validation = validation
        self.path = path

    def on_train_epoch_end(self, trainer, module):
        validation = self.validation
        if validation.improves(scores(module, validation.earlier, validation.n_items)):
            np.save(self.path, scores(module, validation.histories, validation.n_items))
        trainer.should_stop = validation.has_stalled


def trainer(options):
    return Trainer(
        max_epochs=options.epochs,
        accelerator="cpu",
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
        callbacks=[KeepBest(Validation(options), options.folder / "sasrec.npy")],
    )


def main():
    options = read_options(__doc__, epochs=20, patience=5)
    seed_everything(options.seed)
    model = SASRecModel(
        **SETTINGS,
        session_max_len=LENGTH,
        loss="softmax",
        item_net_block_types=(IdEmbeddingsItemNet,),
        lightning_module_type=FlatSoftmax,
    )
    model._trainer = trainer(options)
    model.fit(sessions(Validation(options).earlier))


if __name__ == "__main__":
    main()
