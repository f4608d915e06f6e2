"""The reader of tables: files, queries and data frames become a `Table` of the wanted columns.

Start reading at `reading`.

From a source to a table
reading          `read_table`, which takes the wanted columns from every part
table            `Table`, whose rows know where they stood
addresses        the place, the format, and the sheet or query in a source's name
listing          the parts that a list, a folder or a pattern names
opening          all the cells of one part, by the reader of its format
column_matching  finds the header row, and the wanted columns in it
stacking         makes one table of the parts

Formats
compression      the bytes of a file that may be compressed
encoding         the text of those bytes
delimited        CSV and other delimited text
joined           finds the headers within files that were joined end to end
workbooks        Excel and OpenDocument sheets
frames           data frames, Parquet and JSON
from_pandas      pandas frames, without pyarrow
databases        queries on SQLite and PostgreSQL
lakes            Delta tables and Spark's folders

What cells and headers mean
values           numbers
times            dates and times
answers          yes and no
nested           lists and objects in a cell
float_ids        ids that were taken for floats
cell_text        any value as text
headers          what the header of a column about items or users suggests
"""
