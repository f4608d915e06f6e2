"""What the columns and cells of a table of events mean."""
