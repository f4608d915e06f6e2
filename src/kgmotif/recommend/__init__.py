"""The public verbs of a model, in the caller's ids.

A call goes from `model` to `requests`, and then to the file of its verb.

    model           `Model`, whose methods are the verbs
    builtin         `Taste` and the other models: each joins a scorer to its settings
    registry        models by name, and `load`
    recommender     a scorer, with what the verbs keep between calls
    requests        from ids, files and options to users, items and a steered scorer
    lists           `recommend`: the main loop, which scores, ranks and explains
    scoring         `score` and `score_items`
    explanation     `explain`
    similar         `similar`
    profiles        `profile` and `profiles`
    steering/       filters, muting and boosting, and diversity
"""
