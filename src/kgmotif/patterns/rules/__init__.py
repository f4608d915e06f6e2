"""Rules and missing facts, as users see them.

listing     the function `rules`, and `Rules`, its result
rule        `Rule`, one of them, with its sentence, query and drawings
completion  the function `complete`
queries     looks up the names in its queries
findings    facts that rules call for, as tables with the file's own ids or as sentences
"""
