"""Dataset descriptions, written in TOML or inferred, which turn ordinary tables into facts.

Reading by a description
sections   what a description may say, and the reading of its TOML
mapping    turns the described tables into events, a graph and facts about users
cells      the values that a column states for one property
measures   the true numbers and dates of a column, for filters

Inferring a description
inference  the description of item and user tables that came without one
columns    guesses what one column states
lists      tells a list in a cell from a name with a comma
orders     tells an order export from a catalogue, and finds the columns about its items
buyers     finds the columns that name who chose each row's item
personal   finds the columns of a user table that single people out
writing    writes the description as TOML, for a person to edit
"""
