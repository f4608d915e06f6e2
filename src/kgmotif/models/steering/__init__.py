"""What a caller can change about a list: filters, pattern weights and diversity."""
