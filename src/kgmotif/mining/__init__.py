"""Query, schema paths, unit subgraphs, patterns. Knows nothing of users."""
