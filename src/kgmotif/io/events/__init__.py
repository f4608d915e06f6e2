"""The reader of events, and what the columns and cells of their table mean.

reading        turns a table of events into `Interactions`
columns        the usual headers of users, items, ratings, times, orders and types
details        reads a row's rating, time, type and order, for events and for one history
order_ids      the code of an order's id, and whether a column holds such ids
type_spellings the usual names of the types of events
type_column    whether a column holds types, and which one each cell is
purchases      tells purchases and returns by a row's order, quantity and status
meanings       what is decided once from whole columns, so that any part can be read by it
placeholders   cells that stand where an id would, and mean that there is none
rating_scales  tells ratings from counts and from codes for no rating
choices        who chose which item, for readers that do not have all the events in memory
"""
