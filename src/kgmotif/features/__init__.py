"""What is known of items before any learning, as one item-by-feature matrix; users' profiles.

The matrix
    matrix                `ItemFeatures`: which item has which feature. Start reading here.
    columns               what the matrix asks of a kind of feature
    facts                 an item's facts in the graph
    word_columns          those facts, followed by words
    words                 the words and pairs of words that items' texts share
    path_columns          all those, followed by paths such as "by a director born in Korea"
    fillers               the words that say nothing
    implied               facts that follow from others, by subproperties or category paths
    index                 finding the items that have some features
    twins                 features that exactly the same items have
    similarity            how alike items are in their features

The matrix and the events
    catalogue             the items with their matrix and counts, as a model gets them
    training_stats        counts over the events
    timeline              when items were chosen, and what a store has changed of that
    rates                 how much each relation guides people's choices
    paths                 which paths of two hops do so, and become features
    link_check            whether the features have anything to do with the events

Users' patterns
    threshold             how often a pattern must recur in a history
    mine                  `mine_profiles`: all the frequent patterns of each user
    subgraphs             those that reach further than an item's own facts
    merits                how much each feature is worth naming in a reason
    pattern_quality       how well a pattern of those reads
    shared_patterns       the patterns that an item shares with a user's past items
    gathering             choosing among those the few that tell most of the item's score
    profile, profiles     the results, for one user and for many
"""
