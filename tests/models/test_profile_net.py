import subprocess
import sys

import numpy as np
import pytest

import kgmotif as km
from kgmotif.arrays import Ragged
from kgmotif.errors import InputError, KgmotifError
from tests.models.helpers import everyone


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch", reason="the extra `neural` is not installed")


@pytest.fixture(scope="module")
def model(torch, example):
    return km.ProfileNet(tower_layers=2).fit(example)


def plain_logits(torch, stacks, profiles, items):
    """The paper's Equations 6 to 8 on dense vectors, a row a sample."""

    def through(values, layers):
        for weight, bias in layers:
            before_relu = values @ weight + bias
            values = before_relu.relu()
        return before_relu

    towers = [through(profiles, stacks[0]).relu(), through(items, stacks[1]).relu()]
    return through(torch.cat(towers, dim=1), stacks[2])[:, 0]


def test_profile_vectors_are_equation_5(model, example):
    facts = example.graph.triples()
    histories = example.interactions.histories
    vectors = model.scorer._profile_vectors(histories).toarray()
    for user in range(8):
        minimum = round(np.log(len(histories.row(user))))
        [profile] = km.mine_profiles(example, users=[example.users.text[user]], min_count=minimum)
        own = facts.filter(
            facts["subject"].is_in(example.items.take(histories.row(user)).implode())
        )
        told = {(edge.predicate, p.nodes[edge.target].term) for p in profile for edge in p.edges}
        counts = [len(own.filter(predicate=predicate, object=value)) for predicate, value in told]
        assert sorted(vectors[user][vectors[user] > 0]) == sorted(counts)


def test_sparse_training_has_the_dense_networks_gradients(torch, model):
    network, _ = model.scorer.untrained_network()
    users, items = np.random.default_rng(0).integers(20, size=(2, 64))
    stacks = [list(zip(s.weights, s.biases, strict=True)) for s in network.children()]
    dense = [
        torch.from_numpy(rows.toarray()) for rows in (network.profiles[users], network.items[items])
    ]
    sparse, plain = (
        torch.autograd.grad(logits.square().sum(), list(network.parameters()))
        for logits in (network(users, items), plain_logits(torch, stacks, *dense))
    )
    torch.testing.assert_close(sparse, plain, atol=1e-4, rtol=1e-4)


def test_the_product_used_on_a_gpu_equals_the_one_on_a_cpu(torch, model):
    from kgmotif.models.profile_net.network import bag_product

    rows = model.scorer.untrained_network()[0].profiles[np.arange(30)]
    weight = torch.rand(rows.shape[1], 5)
    np.testing.assert_allclose(bag_product(rows, weight), rows @ weight.numpy(), rtol=1e-5)


def test_served_scores_are_the_networks(torch, model):
    network, _ = model.scorer.untrained_network()
    names = ("user_tower", "item_tower", "joint")
    parameters = model.scorer.parameters
    stacks = [[map(torch.from_numpy, pair) for pair in parameters[name]] for name in names]
    inputs = (network.profiles[np.full(149, 5)], network.items)
    logits = plain_logits(torch, stacks, *(torch.from_numpy(rows.toarray()) for rows in inputs))
    np.testing.assert_allclose(model.scorer.scores(everyone(model))[5], logits.sigmoid(), atol=1e-5)


def test_an_epoch_has_each_event_once_with_unseen_negatives(torch):
    from kgmotif.models.profile_net.network import batches

    histories = Ragged.of([np.array(row) for row in ([0, 2], [1, 2, 7], [0, 1, 2, 7])])
    epoch = batches(histories, 4, 10, np.random.default_rng(0))
    samples = [sample for batch in epoch for sample in zip(*batch, strict=True)]
    assert sorted((u, i) for u, i, label in samples if label) == [
        (0, 0),
        (0, 2),
        (1, 1),
        (1, 2),
        (1, 7),
    ]
    assert {(u, i) for u, i, label in samples if not label} == {(0, 1), (0, 7), (1, 0)}
    assert len(samples) == 25


def test_patterns_are_shown_but_are_no_part_of_the_score(model):
    explained = model.explain("viewer-1", "nausicaa")
    *patterns, whole = explained.reasons
    assert {(reason.kind, reason.contribution) for reason in patterns} == {("pattern", 0)}
    assert {reason.pattern.shape for reason in patterns} <= {
        p.shape for p in model.profile("viewer-1")
    }
    assert (whole.kind, whole.contribution) == ("rest", explained.score)
    assert "+0.000" not in repr(explained)
    assert "a part of" in model.explain("viewer-1", "true-grit").reasons[0].text


@pytest.mark.slow
def test_it_learns(torch, example):
    held = km.split(example, "last-out")
    table = km.evaluate(held, ["popularity", km.ProfileNet(epochs=30)], task="ranking", ks=[10])
    assert table.filter(task="full", metric="NDCG")["difference"][1] > 0


@pytest.mark.slow
def test_a_saved_model_serves_without_pytorch(model, tmp_path):
    model.save(tmp_path / "net.kgm")
    code = "import sys; sys.modules['torch'] = None"
    code += "; import kgmotif; print(len(kgmotif.load('net.kgm').recommend('viewer-1')))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "10\n"


def test_an_unknown_device(torch, example):
    with pytest.raises(InputError, match="Cannot use the device 'abacus'"):
        km.ProfileNet(device="abacus").fit(example)


def test_without_the_extra_the_error_gives_the_command(example, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(KgmotifError, match=r'pip install "\.\[neural\]"'):
        km.ProfileNet().fit(example)
