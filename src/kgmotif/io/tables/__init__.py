"""Files, queries and data frames in; a `Table` of the wanted columns out. Start at `reading`."""
