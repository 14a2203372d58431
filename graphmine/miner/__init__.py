"""The miner: arrays in, arrays out. `docs/algorithm.md` describes how the parts fit."""
