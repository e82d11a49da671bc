"""The numerics: arrays in, arrays out, and no I/O."""
