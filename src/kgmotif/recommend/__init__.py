"""The public verbs of a model, in the caller's ids.

A call goes from `verbs` to `requests`, and then to the file of its verb.

    verbs           `Verbs`: the questions that a model answers
    model           `Model`, which adds fitting and saving
    builtin         `Taste` and the other models: each joins a scorer to its settings
    registry        models by name, and `load`
    recommender     a scorer, with what the verbs keep between calls
    options         the keywords that verbs share, and their checks
    directory       from users' ids to their histories
    unknown_ids     skipping and reporting the ids that a model does not know
    seen            the items that a user may not be shown
    requests        from ids, files and options to users, items and a steered scorer
    parts           lists cut into parts whose contributions fit in memory
    lists           `recommend`: the main loop, which scores, ranks and explains
    scoring         `score` and `score_items`
    explanation     `explain`
    similar         `similar`
    shared_facts    what similar items have in common
    audience        `audience`
    profiles        `profile` and `profiles`
    search          finds items and facts by what a person types
    steering/       filters, muting and boosting, and diversity
"""
