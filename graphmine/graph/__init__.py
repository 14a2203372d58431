"""The computation graph: its arrays, its conversions, and when two operators are equal."""
