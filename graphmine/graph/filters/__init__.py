"""The filters behind a `Selection`. Each judges the whole store; `apply` then cuts it once."""
