"""Facts about sizes that files leave out: of some operators' results, and of packed weights."""

from typing import NamedTuple

from graphmine.ir.values import Attrs


class Like(NamedTuple):
    """The operator whose results have the same shapes, given some of the same operands."""

    op: str
    ports: tuple[int, ...]
    typed_by: int = 0  # the port whose type the results have; float32 if nothing is there
    domain: str = ""


def _microsoft(**types: Like) -> dict[str, Like]:
    return {f"com.microsoft.{name}": like for name, like in types.items()}


_SAME = Like("Identity", (0,))
# Only types for which the package onnx-shape-inference has no rule.
SIZED_LIKE = _microsoft(
    FusedConv=Like("Conv", (0, 1)),
    FusedGemm=Like("Gemm", (0, 1)),
    FusedMatMulActivation=Like("FusedMatMul", (0, 1), domain="com.microsoft"),
    MatMulBnb4=Like("MatMulNBits", (0, 1, 2), domain="com.microsoft"),
    MatMulIntegerToFloat=Like("MatMul", (0, 1), typed_by=2),
    DynamicQuantizeMatMul=Like("MatMul", (0, 1)),
    DynamicQuantizeLSTM=Like("LSTM", (0, 1, 2)),
    GatherBlockQuantized=Like("Gather", (0, 1), typed_by=2),
    QuantizeLinear=Like("Identity", (0,), typed_by=2),
    DequantizeLinear=Like("Identity", (0,), typed_by=1),
    BiasSoftmax=_SAME,
    Inverse=_SAME,
    Trilu=_SAME,
)
OTHER_LAYOUT = ("gather_axis",)  # attributes under which the likeness fails, unless they are 0

# MindSpore's operators with several results, each with the port of an operand of the same type.
# anf_ir states the shape of such a result only if something reads it.
RESULTS_LIKE_OPERANDS = {
    **dict.fromkeys(
        ["Adam", "AdamW", "AdamWeightDecay", "ApplyAdaMax", "ApplyAdadelta"], (0, 1, 2)
    ),
    **dict.fromkeys(["ApplyAdagrad", "ApplyAdagradV2", "ApplyProximalAdagrad"], (0, 1)),
    "BatchNorm": (0, 1, 1, 1, 1),
    "BatchNormGrad": (1, 2, 2),
    "Dropout": (0, 0),
    "LayerNormGrad": (0, 4, 4),
}

_PACKED_MATRIX = {"MatMulNBits", "MatMulBnb4", "MatMulFpQ4", "MatMulPacked"}
_PACKED_BITS = {"GatherBlockQuantized": "bits", "QMoE": "expert_weight_bits"}


def unpacked_elements(op: str, attrs: Attrs, stored_bytes: int) -> int | None:
    """Return the elements of a weight that an operator reads as bytes, if it says.

    >>> unpacked_elements("com.microsoft.MatMulNBits", {"K": 32, "N": 32, "bits": 4}, 512)
    1024
    """
    name = op.removeprefix("com.microsoft.")
    if name in _PACKED_BITS:
        bits = attrs.get(_PACKED_BITS[name], 4)
        return stored_bytes * 8 // bits if isinstance(bits, int) and bits > 0 else None
    if name in _PACKED_MATRIX:  # its rows are padded to whole blocks
        rows, depth = attrs.get("N"), attrs.get("K")
        return rows * depth if isinstance(rows, int) and isinstance(depth, int) else None
    return None if name.startswith("MatMulNBits") or "Fp4" in name else stored_bytes
