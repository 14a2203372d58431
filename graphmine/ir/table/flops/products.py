"""Matrix products: plain, packed, grouped and chained, and contractions of tensors."""

from collections.abc import Collection, Hashable, Sequence
from math import isqrt, prod

from graphmine.ir.table.flops.rule import DependsOnDataError, Product

_Axes = dict[Hashable, int]  # the size of each of a tensor's axes, by its index


def data(op: Product) -> int:
    """Sparse operands, packed sequences, caches of fixed size, and series that end when small."""
    raise DependsOnDataError


def matmul(op: Product, left: int = 0, right: int = 1) -> int:
    """The left matrix holds rows x depth elements, whether it is transposed or not."""
    a, b, out = op.inputs[left], op.inputs[right], op.outputs[0]
    if min(len(a), len(b)) == 1:
        return prod(out) * min(a, b, key=len)[0]
    return prod(out[:-2]) * a[0 if op.attrs.get("transBatchA") else -2] * a[-1] * out[-1]


def linear(op: Product) -> int:
    """Each element of the result sums over the input's last axis."""
    return prod(op.outputs[0]) * op.inputs[0][-1]


def projection(op: Product) -> int:
    """Each element of the input meets each column of the result, however the weight is stored."""
    return prod(op.inputs[0]) * op.outputs[0][-1]


def permuted(op: Product) -> int:
    """Each element of the input meets each column of a weight, in any order of the other axes."""
    return prod(op.inputs[0]) * op.inputs[1][-2 if op.setting("transpose_b", 5) else -1]


def rows(op: Product, *weights: int) -> int:
    """Each row of the input, such as a step of a sequence, meets all of the weights given."""
    return prod(op.inputs[0][:-1]) * sum(prod(op.inputs[port]) for port in weights if op.has(port))


def addbmm(op: Product) -> int:
    """A batch of products, summed into one matrix."""
    return prod(op.inputs[1]) * op.inputs[2][-1]


def accumulated(op: Product) -> int:
    """Two matrices and the one that their product is added to hold each of three sizes twice."""
    return isqrt(prod(map(prod, op.tensors(0, 1, 2))))


def gathered(op: Product) -> int:
    """The rows of all devices meet the weight."""
    return op.outputs[0][0] * prod(op.inputs[1])


def packed(op: Product) -> int:
    """The attribute `N` is the width of the result, as the weight's shape does not tell."""
    return prod(op.inputs[0]) * op.attrs["N"]


def packed_qkv(op: Product) -> int:
    """Queries, keys and values from three packed weights."""
    return prod(op.inputs[0]) * (op.attrs["Nq"] + 2 * op.attrs["Nkv"])


def packed_lora(op: Product) -> int:
    """A packed weight, and two more of low rank beside it."""
    *tokens, width = op.inputs[0]
    return packed(op) + prod(tokens) * op.inputs[3][0] * (width + op.attrs["N"])


def per_head(op: Product, weight: int) -> int:
    """One weight serves each head of the input."""
    return prod(op.inputs[0]) * op.inputs[weight][-1]


def grouped(op: Product) -> int:
    """Offsets split an axis of each 2-D operand among the groups, so that axis counts once."""
    a, b = op.inputs[0], op.inputs[1]
    return prod(a if len(b) == 3 else a[-2:]) * b[-1]


def grouped_lists(op: Product) -> int:
    """MindSpore's takes and returns lists: a tensor for each group, or one for all of them."""
    inputs = op.tensors(0)
    widths = [op.outputs[item][-1] for item in range(max(op.outputs) + 1)]
    if len(set(widths)) == 1:
        return sum(map(prod, inputs)) * widths[0]
    return sum(prod(shape) * width for shape, width in zip(inputs, widths, strict=True))


def grouped_gradient(op: Product, weights: int) -> int:
    """One gradient of `grouped_lists`. Each row of the result's gradient meets one matrix."""
    (size,) = {prod(shape[-2:]) for shape in op.tensors(weights)}
    return sum(prod(shape[:-1]) for shape in op.tensors(0)) * size


def feed_forward(op: Product) -> int:
    """Each token meets the two matrices of one expert."""
    return prod(op.inputs[0][:-1]) * (prod(op.inputs[1][-2:]) + prod(op.inputs[2][-2:]))


def experts(op: Product, *weights: int) -> int:
    """Each token meets the matrices of `k` experts."""
    size = sum(prod(op.inputs[port][1:]) for port in weights if op.has(port))
    return prod(op.inputs[0][:-1]) * op.attrs.get("k", 1) * size


def packed_experts(op: Product, *weights: int) -> int:
    """The same, with several elements in each byte."""
    usual = op.attrs.get("expert_weight_bits", 4)
    return sum(
        experts(op, port) * 8 // (op.attrs.get(f"fc{number}_expert_weight_bits") or usual)
        for number, port in enumerate(weights, 1)
    )


def blob_experts(op: Product) -> int:
    """Rows are packed in any way, but each matrix of an expert is hidden x inner."""
    matrices = sum(map(op.has, (2, 3, 4)))
    return prod(op.inputs[0]) * op.attrs.get("k", 1) * matrices * op.inputs[2][1]


def summed_outer(op: Product) -> int:
    """The gradient of a weight: each row of the input adds to all of it."""
    return prod(op.inputs[0][:-1]) * prod(op.outputs[0])


def coefficients(op: Product) -> int:
    """A linear model or a support-vector machine, whose weights are attributes."""
    size = len(op.attrs["coefficients"]) + len(op.attrs.get("support_vectors", ()))
    return prod(op.inputs[0][:-1]) * size


def linear_gradients(op: Product) -> int:
    """The gradients of input and weight, as far as a mask asks for them."""
    return sum(op.attrs["output_mask"][:2]) * rows(op, 2)


def operand_gradient(op: Product) -> int:
    """The gradient of the result comes first, and each of its elements meets a whole row."""
    return sum(op.attrs.get("mask", [1])) * prod(op.inputs[0]) * op.inputs[1][-1]


def covariance(op: Product) -> int:
    """A matrix times its transpose."""
    return prod(op.inputs[0]) * prod(op.inputs[0][:-1])


def power(op: Product) -> int:
    """Repeated squaring: a product for each further bit of `n`, and one more if that bit is set."""
    n = abs(op.setting("n", 1))
    return max(n.bit_length() + n.bit_count() - 2, 0) * linear(op)


def chain(op: Product) -> int:
    """Several matrices, multiplied in the cheapest order. The first and last may be vectors."""
    first, *others = op.tensors(*op.ports)
    sizes = [prod(first[:-1]), first[-1], *(prod(shape[1:]) for shape in others)]
    best = {(at, at + 1): 0 for at in range(len(sizes) - 1)}
    for length in range(2, len(sizes)):
        for start, end in enumerate(range(length, len(sizes))):
            best[start, end] = min(
                best[start, cut] + best[cut, end] + sizes[start] * sizes[cut] * sizes[end]
                for cut in range(start + 1, end)
            )
    return best[0, len(sizes) - 1]


def inner(op: Product) -> int:
    """With a single number as an operand, nothing is summed."""
    return linear(op) if op.inputs[0] and op.inputs[1] else 0


def vecdot(op: Product) -> int:
    """One multiplication for each element of the broadcast operands."""
    a, b = (dict(enumerate(reversed(shape))) for shape in op.tensors(0, 1))
    return prod(max(a.get(axis, 1), b.get(axis, 1)) for axis in a | b)


def tensordot(op: Product) -> int:
    """Each element of the result sums over the listed axes."""
    summed = [op.inputs[0][axis] for axis in op.attrs["dims_self"]]
    return prod(op.outputs[0]) * prod(summed) if summed else 0


def bilinear(op: Product) -> int:
    """The first input meets the weight, and their product the second input."""
    return prod(op.outputs[0]) * (op.inputs[0][-1] + 1) * op.inputs[1][-1]


def trilinear(op: Product) -> int:
    """Each operand lacks the axes in its `expand`, and those in `sumdim` are summed."""
    axes = range(len(op.inputs[0]) + len(op.attrs["expand1"]))
    operands: list[_Axes] = []
    for port in range(3):
        own = [axis for axis in axes if axis not in op.attrs[f"expand{port + 1}"]]
        operands.append(dict(zip(own, op.inputs[port], strict=True)))
    return _contract(operands, [axis for axis in axes if axis not in op.attrs["sumdim"]], ())


def einsum(op: Product, first: int = 0) -> int:
    """Operands are taken two at a time: in the order of `path`, or else from left to right."""
    text, arrow, result = op.setting("equation", 0).replace(" ", "").partition("->")
    operands: list[_Axes] = []
    for term, shape in zip(text.split(","), op.tensors(*op.ports[first:]), strict=True):
        head, _, tail = term.partition("...")
        dots = range(len(head) + len(tail) - len(shape), 0)  # numbered from the right
        operands.append(dict(zip([*head, *dots, *tail], shape, strict=True)))

    def is_kept(index: Hashable) -> bool:
        if isinstance(index, str):
            return index in result if arrow else text.count(index) == 1
        return "..." in result or not arrow

    kept = {index for operand in operands for index in operand if is_kept(index)}
    return _contract(operands, kept, op.attrs.get("path") or ())


def differentiated_einsum(op: Product) -> int:
    """The `einsum` whose operands come before the gradient of its result."""
    return einsum(op._replace(ports=op.ports[:-1]))


def _contract(operands: list[_Axes], kept: Collection[Hashable], path: Sequence[int]) -> int:
    """Return the cost of summing the operands' product over all indices but those in `kept`.

    `path` holds the two positions of each step, whose result goes to the end of the list. A step
    that sums over no shared index is elementwise, and an axis of size 1 is only broadcast.
    """
    operands = [{index: size for index, size in each.items() if size != 1} for each in operands]
    count = 0
    for step in range(len(operands) - 1):
        positions = path[2 * step : 2 * step + 2] or (0, len(operands) - 1 if step else 1)
        a, b = [operands.pop(at) for at in sorted(positions, reverse=True)]
        needed = set(kept).union(*operands)
        result = {index: size for index, size in (a | b).items() if index in needed}
        if summed := [a[index] for index in a.keys() & b.keys() - needed]:
            count += prod(result.values()) * prod(summed)
        operands.append(result)
    return count
