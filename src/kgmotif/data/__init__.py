"""Files and frames in; Graph, Schema, Interactions and Dataset out."""
