"""Files, formulas, frames and matrices, each turned once into a `Design`."""
