"""How a table says yes and no."""

# A spreadsheet saves true and false in its user's language.
YES = ("true", "yes", "y", "t", "1", "wahr", "ja", "vrai", "oui", "verdadero")
NO = ("false", "no", "n", "f", "0", "falsch", "nein", "faux", "non", "falso")
