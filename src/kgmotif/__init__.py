"""Frequent subgraphs of knowledge graphs, and recommendations with reasons you can check.

The packages follow the flow of the data, and each imports only those above it here.

    data/           the graph, the events and the dataset that joins them
    io/             readers of tables, RDF, descriptions and known data sets
    mining/         the miners of subgraphs and itemsets
    render/         patterns as sentences, queries and drawings
    patterns/       `mine`, and its results
    sklearn         contrast patterns as a transformer for scikit-learn
    features/       the item-by-feature matrix, and users' profiles
    models/         the scorers, and the model file
    explain/        from the parts of a score to worded reasons
    recommend/      `Model` and its verbs
    evaluation/     splits, metrics and tuning
    live/           events and items that come after a fit
    cluster/        the same jobs on several machines
    example/        the films, simulated viewers and simulated shop of the demo
    web/            the HTTP API and the explorer
    cli/            the command line

`Dataset.read` and the like are the exception: for the user's ease, they call `io` from `data`.

An event goes from its row to a worded reason by these modules.

    read     io.dataset_reading, io.events.reading, data.interactions
    fit      recommend.model, models.taste.scorer, models.taste.fitting
    score    recommend.verbs, recommend.lists, models.taste.scorer, models.taste.mix, a term
    explain  recommend.requests, explain.reasons, explain.gathered, explain.wording

All the packages may use the modules beside them.

    arrays          array types, ragged rows and sparse matrices
    appending       adding rows without copying those that are there
    derived         properties that a larger catalogue inherits, and that a model file may store
    compiled        Numba kernels, and the threads that run them
    errors          the errors that a user can cause
    advice          messages that name an option as a keyword or as a flag
    schemas         the shapes of the results that are given as dictionaries or JSON
    sources         what can be given as a table or a graph
    text            plurals, counts, and text made safe to show
    files           writing a file so that a failed run leaves the old one
    extras          the optional libraries
    memory          how much memory a job may take
    progress        the progress of long jobs
"""

import lazy_loader

# The public names are in __init__.pyi. They load on first use, so that the command line starts
# without NumPy, Polars or Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
