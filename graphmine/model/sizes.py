"""How large a graph's values are: their bytes, and numbers for their dynamic sizes."""

import math
import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from graphmine.errors import GraphmineError, OptionError
from graphmine.ir.columns import Column, encode
from graphmine.ir.store import OPERATOR, Store
from graphmine.ir.table import Dialect, Kind
from graphmine.ir.table.mindspore import NO_DATA
from graphmine.ir.table.sizes import RESULTS_LIKE_OPERANDS
from graphmine.ir.values import Outputs, TensorType
from graphmine.model.formulas import NAME, evaluate, names_in
from graphmine.model.model import Model
from graphmine.options import whole_number

UNKNOWN = -1  # a number of bytes, in arrays
_BITS = re.compile(r"(?:u?int|b?float|complex)(\d+)")
_NAMED_BITS = {"bool": 8, "half": 16, "float": 32, "double": 64}
_LARGEST = 2**44  # bytes; sums of larger tensors could overflow, and no machine holds one
_LISTED = 6


def tensor_bytes(outputs: Outputs, item: int) -> int:
    """Return the bytes of one output, or `UNKNOWN` if its type or a size is.

    >>> tensor_bytes((("float16", (2, 3)), ("float32", ("batch", 3))), 0)
    12
    """
    dtype, shape = outputs[item] if outputs and item < len(outputs) else (None, None)
    name = (dtype or "").lower().rpartition(".")[2]
    bits = int(found[1]) if (found := _BITS.match(name)) else _NAMED_BITS.get(name)
    sizes = [size for size in shape or () if isinstance(size, int) and size >= 0]
    if bits is None or shape is None or len(sizes) < len(shape):
        return UNKNOWN
    total = (bits * math.prod(sizes) + 7) // 8
    return total if total <= _LARGEST else UNKNOWN


def output_bytes(outputs: Outputs) -> int | None:
    """Return the bytes of all of an operator's outputs that hold data, if they are known."""
    sizes = _data_bytes(outputs)
    return None if outputs is None or UNKNOWN in sizes else sum(sizes)


def known_bytes(outputs: Outputs) -> int:
    """Return the bytes of those of an operator's outputs whose size is known."""
    return sum(size for size in _data_bytes(outputs) if size != UNKNOWN)


def _data_bytes(outputs: Outputs) -> list[int]:
    dtypes = [(dtype or "").lower() for dtype, _ in outputs or ()]
    return [tensor_bytes(outputs, at) for at, dtype in enumerate(dtypes) if dtype not in NO_DATA]


def with_sizes(whole: Model, dims: Mapping[str, int]) -> Store:
    """Return a whole graph's store with each size a number, or `None` if it is still unknown.

    `dims` has a number for some names. Raises `OptionError` if the graph lacks one of those.
    """
    return replace(whole.store, outputs=_sizes(whole, dims).outputs)


def selected_with_sizes(model: Model, dims: Mapping[str, int]) -> Store:
    """Return the store of a graph or a selection, with the sizes that `dims` or inference add."""
    store, whole = model.store, model.whole
    if not (dims or (whole.store.reread and store.outputs.where(_has_gaps).any())):
        return store
    found = dict(zip(whole.store.names, _sizes(whole, dims).outputs.tolist(), strict=True))
    stated = store.outputs.tolist()
    outputs = [found.get(name, own) for name, own in zip(store.names, stated, strict=True)]
    return store if outputs == stated else replace(store, outputs=encode(outputs))


def why_unsized(whole: Model, dims: Mapping[str, int], nodes: Iterable[int]) -> str:
    """Return why sizes of these nodes or of their operands are unknown, and what would settle them.

    That is each axis of an input that has no number yet, or else the first operators before them
    whose sizes are unknown. It is empty if there is neither.
    """
    store, sizes = whole.store, _sizes(whole, dims)
    if axes := _open_axes(whole, dims):
        flags = [f"--dim {shlex.quote(f'{name}=N')} ({axis})" for name, axis in axes.items()]
        return "give " + _listed(flags, ", ")
    reasons = []
    for node in _first_gaps(store, sizes.outputs, nodes):
        name, entry = store.names[node], store.entries[node]
        if store.kind[node] == OPERATOR:
            reason = "depend on the data" if entry.kind is not Kind.UNKNOWN else "are not stated"
            reason = sizes.failures.get(name, sizes.failures.get("", reason))
            reasons.append(f"the sizes of {name} ({store.op[node]}) {reason}")
        elif store.function[node] is None or store.reread is None:
            reasons.append(f"the file does not state the sizes of {name}")
        else:
            reasons.append(f"the sizes of {name} are not the same in every run of its body")
    return _listed(reasons, "; ")


def _size_names(outputs: Column[Outputs]) -> list[str]:
    """Return the names in a graph's dynamic sizes."""
    return sorted({name for size in _formulas(outputs) for name in NAME.findall(size)})


class _Sizes(NamedTuple):
    outputs: Column[Outputs]
    failures: dict[str, str]  # why an operator's sizes are unknown, by its name; "" is for all


def _sizes(whole: Model, dims: Mapping[str, int]) -> _Sizes:
    dims = {
        name: whole_number(size, f"the size {name!r} (--dim)", 0) for name, size in dims.items()
    }
    return whole.derive(("sizes", frozenset(dims.items())), lambda: _work_out(whole, dims))


def _work_out(whole: Model, dims: Mapping[str, int]) -> _Sizes:
    """Return the stated sizes with their formulas evaluated, and in ONNX all that follow."""
    stated, reread = whole.dataflow.outputs, whole.store.reread
    formulas, names = _formulas(stated), [*_size_names(stated), *_open_axes(whole, {})]
    for name in dims:
        if name not in names and name not in formulas:
            known = ", ".join(_open_axes(whole, {}) or names)
            known = f"it has {known}" if known else "none of its sizes has a name"
            raise OptionError(f"{whole.name}: no size is called {name!r} (--dim); {known}")
    numbers = {each: size for each in formulas if (size := evaluate(each, dims)) is not None}
    fixed = _with_tuple_items(whole, _with_numbers(stated, numbers))
    if reread is None or not fixed.where(_has_gaps).any() or (_open_axes(whole, {}) and not dims):
        return _Sizes(fixed, {})

    from graphmine.readers.onnx.resized import read_resized

    try:
        data = reread()
    except GraphmineError:
        return _Sizes(fixed, {"": "need the file, which has changed or gone since it was loaded"})
    again, failures = read_resized(data, {**numbers, **dims})
    pairs = zip(fixed.tolist(), _with_numbers(again.outputs, {}).tolist(), strict=True)
    merged = encode(new if _has_gaps(old) and new else old for old, new in pairs)
    return _Sizes(merged, failures)


def _with_numbers(outputs: Column[Outputs], numbers: Mapping[str, int]) -> Column[Outputs]:
    """Return the types with a number for each size, or else `None`."""

    def fix(size: int | str | None) -> int | None:
        return numbers.get(size) if isinstance(size, str) else None if (size or 0) < 0 else size

    fixed = [
        types
        and tuple(TensorType(dtype, shape and tuple(map(fix, shape))) for dtype, shape in types)
        for types in outputs.values
    ]
    return Column(outputs.codes, fixed)


def _with_tuple_items(whole: Model, outputs: Column[Outputs]) -> Column[Outputs]:
    """Return the types with the shapes that anf_ir omits in tuples, where operands have them."""
    store, edges = whole.store, whole.dataflow.edges
    has_rule = store.op.where(RESULTS_LIKE_OPERANDS.__contains__) | store.has_kind(Kind.PACK)
    is_open = has_rule & outputs.where(_has_gaps)
    if store.dialect is not Dialect.MINDSPORE or not is_open.any():
        return outputs
    types, order = outputs.tolist(), store.topological_order
    for node in order[is_open[order]].tolist():
        operands = {
            edges.port.item(edge): operand
            for edge in store.inputs(node)
            if not edges.whole[edge]
            for operand in (types[edges.source.item(edge)] or ())[edges.output.item(edge) :][:1]
        }
        results = types[node] or ()
        ports = RESULTS_LIKE_OPERANDS.get(store.op[node], range(len(store.inputs(node))))
        if results and len(results) == len(ports):  # a device may have others
            likes = (operands.get(port, own) for own, port in zip(results, ports, strict=True))
            types[node] = tuple(
                like if own == (like.dtype, None) else own
                for own, like in zip(results, likes, strict=True)
            )
    return encode(types)


def _open_axes(whole: Model, dims: Mapping[str, int]) -> dict[str, str]:
    """Return each name that the inputs' sizes still need, with the first axis that has it.

    In ONNX, an axis without a name goes by its input and its number, as in `x:0`.
    """
    store = whole.store
    found: dict[str, str] = {}
    for node in store.functions[None].parameters if None in store.functions else ():
        name, example = store.names[node], store.facts[node].example
        shape = store.type_of(node).shape
        for at, size in enumerate(shape or ()):
            axis = f"axis {at} of {name}"
            if isinstance(size, str) and evaluate(size, dims) is None:
                axis += f", {example[at]} in the example" if example and example[at:] else ""
                for part in names_in(size):
                    found.setdefault(part, axis if part == size else f"{size} is {axis}")
            elif store.reread and (size is None or (isinstance(size, int) and size < 0)):
                found[f"{name}:{at}"] = axis
    return {name: axis for name, axis in found.items() if name not in dims}


def _first_gaps(store: Store, outputs: Column[Outputs], nodes: Iterable[int]) -> list[int]:
    """Return where the unknown sizes of some nodes begin.

    Those travel along edges of unknown size, and as whole numbers or lists of them.
    """
    source, output = store.edges.source.tolist(), store.edges.output.tolist()
    pending = list(nodes)
    gaps = {node for node in pending if outputs[node] and _has_gaps(outputs[node])}
    makers: dict[int, list[int]] = {}
    for node in pending:  # the list grows
        if node in makers:
            continue
        makers[node] = []
        for edge in store.inputs(node):
            dtype, shape = ((outputs[source[edge]] or ())[output[edge] :] or [("", ())])[0]
            is_gap = store.dialect is Dialect.ONNX if shape is None else None in shape
            if is_gap or (dtype == "int64" and len(shape or ()) < 2):
                makers[node].append(source[edge])
            if is_gap:
                gaps.add(source[edge])
        pending += makers[node]
    first: list[int] = []
    later: set[int] = set()
    for node in store.topological_order.tolist():
        follows = not later.isdisjoint(makers.get(node, ()))
        if follows or node in gaps:
            later.add(node)
            first += [] if follows else [node]
    return first


def _has_gaps(types: Outputs) -> bool:
    return types is None or any(shape is None or None in shape for _, shape in types)


def _listed(items: list[str], between: str) -> str:
    return between.join(items[:_LISTED] + ["…"] * (len(items) > _LISTED))


def _formulas(outputs: Column[Outputs]) -> set[str]:
    shapes = {shape for types in outputs.values for _, shape in types or ()}
    return {size for shape in shapes for size in shape or () if isinstance(size, str)}
