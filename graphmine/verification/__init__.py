"""Checking a result against its graph, with networkx and none of the miner's code."""
