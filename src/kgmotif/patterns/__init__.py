"""The public front of mining: it joins the search (`mining`) to its presentation (`render`).

mine            the function `mine`, from a graph and a query to patterns
mine_contrast   what it does with a target or labels
contrast_notes  what a reader must know to judge the patterns of that
thresholds      the minimum count, as given or as found for `top`
exports         the result as an OWL ontology, and as SHACL shapes
pool            the patterns to choose the best from, for another order than count
why_empty       saying why nothing was found
patterns        `Patterns`, its result, kept as arrays until a pattern is asked for
pattern         `Pattern`, one of them, with its sentence, query and drawings
matches         `Matches`, the patterns that other units hold
report          what the HTML report says of them
rules/          the functions `rules` and `complete`, and their results
"""
