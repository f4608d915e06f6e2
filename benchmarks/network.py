"""Training speed of profile-net on ML-1M, beside a plain dense PyTorch version of its network.

Both get the same batches. The dense one has its inputs ready as matrices, and uses all cores.
"""

from itertools import islice

import numpy as np
import torch
from common import dataset, report, timed
from torch import nn

import kgmotif as km
from kgmotif.models.profile_net.network import batches, train
from kgmotif.recommend.model import untrained_scorer

STEPS = 500


def train_dense(profiles, items, epoch):
    """Train the same network for one epoch, written in the usual way with dense layers."""
    towers = [nn.Sequential(nn.Linear(profiles.shape[1], 128), nn.ReLU()) for _ in range(2)]
    joint = nn.Sequential(
        nn.Linear(256, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, 1)
    )
    optimiser = torch.optim.Adam(nn.ModuleList([*towers, joint]).parameters(), 0.001)
    for users, chosen, labels in epoch:
        sides = [towers[0](profiles[users]), towers[1](items[chosen])]
        logits = joint(torch.cat(sides, dim=1))[:, 0]
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(logits, torch.from_numpy(labels)).backward()
        optimiser.step()


def main():
    scorer = untrained_scorer(km.ProfileNet(), km.Dataset.read(dataset("ml-1m-papers")))
    network, _ = scorer.untrained_network()
    stream = batches(scorer.events.histories, 4, 1024, np.random.default_rng(0))
    epoch = list(islice(stream, STEPS))
    samples = sum(len(batch.labels) for batch in epoch)
    dense = [torch.from_numpy(rows.toarray()) for rows in (network.profiles, network.items)]
    plain = samples / timed(lambda: train_dense(*dense, epoch))[0]
    ours = samples / timed(lambda: train(network, iter(epoch), samples, 0.001))[0]
    report("dense, thousand samples a second", plain / 1000)
    report("profile-net, thousand samples a second", ours / 1000)
    report("  times faster", ours / plain, at_least=2)


if __name__ == "__main__":
    main()
