"""taste-rating beside every Surprise predictor, on a random fifth of each user's ratings."""

import argparse

from common import dataset, markdown, report
from peers import OTHER_PEERS, PAPERS_PEERS, our_figures, surprise_figures

import kgmotif as km

COLUMNS = ["RMSE", "accuracy", "fit_seconds"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=["ml-small-papers", "ml-100k", "dbbook"])
    for name in parser.parse_args().names:
        held = km.split(km.Dataset.read(dataset(name)), "random")
        km.TasteRating().fit(held.train)  # So that no compiling is timed.
        table = km.evaluate(held, ["usual-rating", "taste-rating"], task="rating")
        usual, ours = (our_figures(table, model) for model in ("usual-rating", "taste-rating"))
        makers = PAPERS_PEERS | OTHER_PEERS
        peers = {peer: surprise_figures(held, make) for peer, make in makers.items()}
        results = peers | {"usual-rating": usual, "taste-rating": ours}
        rows = [[model, *map(figures.get, COLUMNS)] for model, figures in results.items()]
        markdown(name, ["", *COLUMNS], rows)
        lowest = min(figures["RMSE"] for figures in peers.values())
        report("RMSE less the best Surprise model's", ours["RMSE"] - lowest, at_most=0)
        report("accuracy less the usual rating's", ours["accuracy"] - usual["accuracy"], at_least=0)
        speed = peers["SVD++"]["fit_seconds"] / ours["fit_seconds"]
        report("fit, times faster than SVD++", speed)


if __name__ == "__main__":
    main()
