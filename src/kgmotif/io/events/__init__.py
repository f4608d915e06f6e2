"""The reader of events, and what the columns and cells of their table mean.

reading        turns a table of events into `Interactions`
columns        the usual headers of users, items, ratings and times
meanings       what is decided once from whole columns, so that any part can be read by it
placeholders   cells that stand where an id would, and mean that there is none
rating_scales  tells ratings from counts and from codes for no rating
choices        who chose which item, for readers that do not have all the events in memory
"""
