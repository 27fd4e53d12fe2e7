"""Everything that runs or trains a model. Values in, values out."""
