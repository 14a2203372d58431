"""`outline`: rewriting an ONNX model with a local function for each repeated block.

`source` opens and saves the model, with `weights` for external data and `fields` for what onnx-ir
would lose. `rewrite` chooses the copies, `functions` replaces them by calls, and `check` proves
that nothing changed. `extract` cuts out one block instead. All work on the onnx-ir of `nodes`.
The blocks, and what leaves each, come from the file's graph.
"""
