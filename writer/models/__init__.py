"""Model files: the presets, fetching, conversion and quantisation."""
