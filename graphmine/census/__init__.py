"""Exact counts: every small pattern of a graph (`frequent`), and its equal scopes (`scopes`)."""
