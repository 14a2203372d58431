"""Nested folding, and the pictures and pages that show it."""
