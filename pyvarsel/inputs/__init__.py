"""Files, formulas, tables and matrices, each turned once into a `Problem`."""
