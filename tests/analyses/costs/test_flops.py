"""FLOPs, against counts that were made by hand or by running the arithmetic."""

import math
import random

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import graphmine
from graphmine import GraphmineError, GraphmineWarning, costs
from graphmine.model.formulas import evaluate
from tests.analyses.costs.support import FIXTURES, fault, single

YES, NO = {"value": True}, {"value": False}
IMAGE, KERNEL, RESULT = (2, 4, 7, 7), (6, 2, 3, 3), (2, 6, 5, 5)  # two groups
CONVOLUTION = 2 * 6 * 5 * 5 * (2 * 3 * 3)
QUERY, KEY, VALUE, MIXED = (2, 4, 6, 7), (2, 2, 3, 7), (2, 2, 3, 5), (2, 4, 6, 5)
ATTENTION = 2 * 4 * (6 * 3 * 7 + 6 * 3 * 5)
MS = "com.microsoft."
CASES = [
    ("MatMul", [(5, 3), (7, 5)], (3, 7), {"transpose_a": True, "transpose_b": True}, 3 * 5 * 7),
    ("BatchMatMul", [(2, 5, 3), (2, 5, 7), YES, NO], (2, 3, 7), {}, 2 * 3 * 5 * 7),
    ("Gemm", [(5, 3), (5, 7), (7,)], (3, 7), {"transA": 1}, 3 * 5 * 7),
    ("aten.addmm", [(7,), (3, 5), (5, 7)], (3, 7), {}, 3 * 5 * 7),
    ("aten.addbmm", [(3, 7), (2, 3, 5), (2, 5, 7)], (3, 7), {}, 2 * 3 * 5 * 7),
    ("Dense", [(2, 3, 5), (7, 5)], (2, 3, 7), {}, 2 * 3 * 5 * 7),
    ("QLinearMatMul", [(3, 5), (), (), (5, 7)], (3, 7), {}, 3 * 5 * 7),
    (MS + "FusedMatMul", [(3, 2, 5), (2, 5, 7)], (2, 3, 7), {"transBatchA": 1}, 2 * 3 * 5 * 7),
    (MS + "MatMulNBits", [(3, 32), (7, 1, 16)], (3, 7), {"N": 7}, 3 * 32 * 7),
    ("Einsum", [(2, 3, 5), (2, 7, 5)], (2, 3, 7), {"equation": "...ik, ...jk"}, 2 * 3 * 5 * 7),
    ("Einsum", [(3, 5)], (3,), {"equation": "ij->i"}, 0),
    ("Conv2D", [IMAGE, KERNEL], RESULT, {}, CONVOLUTION),
    ("Conv2D", [(2, 7, 7, 4), (6, 3, 3, 2)], (2, 5, 5, 6), {"format": "NHWC"}, CONVOLUTION),
    ("ConvTranspose", [RESULT, KERNEL], IMAGE, {}, CONVOLUTION),
    ("Conv2DBackpropInput", [RESULT, KERNEL, {"value": IMAGE}], IMAGE, {}, CONVOLUTION),
    ("Conv2DBackpropFilter", [RESULT, IMAGE], KERNEL, {}, CONVOLUTION),
    ("Conv3DBackpropInput", [(*KERNEL, 1), (*RESULT, 1)], (*IMAGE, 1), {}, CONVOLUTION),
    ("Conv3DBackpropFilter", [(*IMAGE, 1), (*RESULT, 1)], (*KERNEL, 1), {}, CONVOLUTION),
    ("Convolution", [RESULT, KERNEL, *[None] * 4, YES], IMAGE, {}, CONVOLUTION),
    ("aten.convolution", [IMAGE, KERNEL], RESULT, {"transposed": False}, CONVOLUTION),
    (
        "aten.convolution_backward",
        [RESULT, IMAGE, KERNEL],
        [IMAGE, KERNEL],
        {"transposed": False, "output_mask": (True, True, True)},
        2 * CONVOLUTION,
    ),
    (
        "ConvolutionGrad",
        [IMAGE, RESULT, KERNEL, *[None] * 4, YES, None, None, {"value": (0, 1, 1)}],
        [RESULT, KERNEL],
        {},
        CONVOLUTION,
    ),
    ("DepthwiseConv2dNative", [IMAGE, (1, 4, 3, 3)], (2, 4, 5, 5), {}, 2 * 4 * 25 * 9),
    (
        "DepthwiseConv2dNativeBackpropFilter",
        [IMAGE, (2, 4, 5, 5)],
        (1, 4, 3, 3),
        {"kernel_size": (3, 3)},
        2 * 4 * 25 * 9,
    ),
    ("aten.scaled_dot_product_attention", [QUERY, KEY, VALUE], MIXED, {}, ATTENTION),
    (
        "aten._scaled_dot_product_efficient_attention_backward",
        [MIXED, QUERY, KEY, VALUE],
        QUERY,
        {},
        2 * ATTENTION,
    ),
    ("FlashAttentionScore", [QUERY, KEY, VALUE], MIXED, {"input_layout": "BNSD"}, ATTENTION),
    (
        "FlashAttentionScoreGrad",
        [(6, 2, 28), (3, 2, 14), (3, 2, 10), (6, 2, 20), {"value": 2}, {"value": 0}],
        (6, 2, 28),
        {},
        2 * ATTENTION,
    ),
    ("Attention", [QUERY, (2, 2, 1, 7), (2, 2, 1, 5), None, (2, 2, 2, 7)], MIXED, {}, ATTENTION),
    (MS + "MultiHeadAttention", [(2, 6, 28), (2, 3, 28), (2, 3, 20)], (2, 6, 20), {}, ATTENTION),
    (MS + "Attention", [(2, 3, 8), (8, 24)], (2, 3, 8), {}, 6 * 8 * 24 + 2 * (2 * 3 * 3 * 8)),
    (
        MS + "GroupQueryAttention",
        [(2, 1, 28), (2, 1, 14), (2, 1, 14), (2, 2, 4, 7)],
        [(2, 1, 28), (2, 2, 5, 7)],
        {},
        2 * (2 * 28 * 5),
    ),
    ("GRU", [(9, 2, 5), (1, 21, 5), (1, 21, 7)], (9, 1, 2, 7), {}, 9 * 2 * 21 * (5 + 7)),
    (
        "LSTM",
        [(9, 2, 5)],
        (9, 2, 14),
        {"hidden_size": 7, "num_layers": 2, "bidirectional": True},
        9 * 2 * 2 * 28 * ((5 + 7) + (14 + 7)),
    ),
    ("QuantMatmul", [(2, 3, 5), (5, 7), (7,)], (2, 3, 7), {}, 2 * 3 * 5 * 7),
    ("CusMatMulCube", [(5, 3), (5, 7)], (3, 7), {"transpose_a": True}, 3 * 5 * 7),
    ("CusBatchMatMul", [(2, 3, 3), (2, 3, 3)], (2, 3, 3), {}, 2 * 3**3),
    *(
        ("TransposeBatchMatmulTranspose", [(3, 2, 5), weight, *[None] * 3, b], (3, 2, 7), {}, 210)
        for weight, b in (((2, 5, 7), NO), ((2, 7, 5), YES))
    ),
    ("DenseGrad", [(6, 5), (7, 5), (7,), (6, 7), (6, 7)], [(6, 5), (7, 5)], {}, 2 * (6 * 5 * 7)),
    ("EinsumGrad", [(3, 5), (5, 7), (3, 7)], [(3, 5), (5, 7)], {"equation": "ij,jk"}, 2 * 105),
    ("GmmBackward", [(6, 7), (6, 5), (2, 5, 7)], [(6, 5), (2, 5, 7)], {}, 2 * (6 * 5 * 7)),
    ("GmmV2BackwardFusion", [(6, 7), (2, 5, 7)], (6, 5), {}, 6 * 5 * 7),
    ("DepthwiseConv2D", [IMAGE, (1, 4, 3, 3)], (2, 4, 5, 5), {}, 2 * 4 * 25 * 9),
    (
        "DepthwiseConv2DBackpropInputD",
        [(1, 4, 3, 3), (2, 4, 5, 5)],
        IMAGE,
        {"kernel_size": (3, 3)},
        2 * 4 * 25 * 9,
    ),
    ("Correlate", [(3,), (9,)], (7,), {}, np.correlate(np.ones(3), np.ones(9)).sum()),
    ("Softmax", [(3, 5)], (3, 5), {}, 0),
    ("aten.outer", [(3,), (5,)], (3, 5), {}, 0),
    ("Einsum", [(3,), (5,)], (3, 5), {"equation": "i,j"}, 0),
    ("Einsum", [(2, 3), (3, 5), (5, 7)], (2, 7), {"equation": "ij,jk,kl"}, 30 + 70),
    (
        "aten.einsum",
        [(2, 3), (3, 5), (5, 7)],
        (2, 7),
        {"equation": "ij,jk,kl", "path": (1, 2, 0, 1)},
        105 + 42,
    ),
    ("aten._grouped_mm", [(6, 5), (2, 5, 7), (2,)], (6, 7), {}, 6 * 5 * 7),
    ("aten._grouped_mm", [(2, 3, 5), (2, 5, 7)], (2, 3, 7), {}, 6 * 5 * 7),
    ("aten._grouped_mm", [(2, 3, 5), (5, 7), (2,)], (3, 7), {}, 3 * 5 * 7),
    ("aten.linalg_vecdot", [(3, 5), (5,)], (3,), {}, 15),
    ("aten.cov", [(3, 7)], (3, 3), {}, 3 * 7 * 3),
    ("aten.bilinear", [(2, 5), (2, 6), (4, 5, 6)], (2, 4), {}, 2 * 4 * 5 * 6 + 2 * 4 * 6),
    ("aten.cdist", [(4, 3), (5, 3)], (4, 5), {}, 60),
    ("aten._cdist_backward", [(4, 5), (4, 3), (5, 3)], (4, 3), {}, 60),
    ("aten.conv_tbc", [(9, 2, 4), (3, 4, 6)], (7, 2, 6), {}, 7 * 2 * 3 * 4 * 6),
    ("aten.matmul_backward", [(3, 7), (3, 5), (5, 7)], (3, 5), {"mask": (True, True)}, 210),
    ("aten.linear_backward", [(3, 5), (3, 7), (7, 5)], (3, 5), {"output_mask": (0, 1, 1)}, 105),
    (
        "aten._flash_attention_forward",
        [(2, 6, 4, 7), (2, 3, 2, 7), (2, 3, 2, 5)],
        (2, 6, 4, 5),
        {"cum_seq_q": None},
        ATTENTION,
    ),
    (
        "aten._native_multi_head_attention",
        [(2, 3, 8)] * 3 + [(24, 8), (24,), (8, 8), (8,)],
        (2, 3, 8),
        {},
        6 * 4 * 64 + 2 * (2 * 3 * 3 * 8),
    ),
    ("higher_order.flex_attention", [QUERY, KEY, VALUE], MIXED, {}, ATTENTION),
    ("GroupedMatMul", [(3, 5), (4, 5, 7), (3, 2)], (3, 2, 7), {}, 3 * 2 * 5 * 7),
    ("CausalConvWithState", [(2, 4, 9), (4, 1, 3)], (2, 4, 9), {}, 2 * 4 * 9 * 3),
    (
        "LinearAttention",  # 2 heads write a 3 x 5 state and read it, and 4 heads read it
        [(1, 9, 12), (1, 9, 6), (1, 9, 10)],
        (1, 9, 20),
        {"kv_num_heads": 2, "update_rule": "delta"},
        9 * (2 + 2 + 4) * 15,
    ),
    ("ai.onnx.ml.LinearRegressor", [(4, 3)], (4, 2), {"coefficients": (0.5,) * 6}, 24),
    (MS + "MatMulNBitsMlp", [(3, 32)], (3, 7), {"N": 7}, 2 * 3 * 32 * 7),
    (MS + "MatMulNBitsQkv", [(3, 32)], (3, 8), {"Nq": 8, "Nkv": 4}, 3 * 32 * 16),
    (MS + "MatMulNBitsQLoRA", [(3, 32), (7,), (7,), (2, 1, 8)], (3, 7), {"N": 7}, 3 * (224 + 78)),
    (MS + "MoE", [(3, 8), (3, 4), (4, 32, 8), None, (4, 8, 16)], (3, 8), {"k": 2}, 3 * 2 * 384),
    (
        MS + "QMoE",
        [(3, 8), (3, 4), (4, 32, 4), (4, 32), None, (4, 8, 8)],
        (3, 8),
        {"k": 2, "expert_weight_bits": 4},
        3 * 2 * 384,
    ),
    (MS + "QAttention", [(2, 3, 8), (8, 24)], (2, 3, 8), {}, 6 * 8 * 24 + 2 * (2 * 3 * 3 * 8)),
    (MS + "MultiHeadAttention", [(2, 6, 4, 3, 7)], (2, 6, 28), {}, 2 * (2 * 4 * 6 * 6 * 7)),
    (MS + "MultiHeadAttention", [(2, 6, 28), (2, 3, 4, 2, 7)], (2, 6, 28), {}, 2 * 336 * 3),
    (MS + "DynamicQuantizeLSTM", [(9, 2, 5), (1, 5, 28), (1, 7, 28)], (9, 1, 2, 7), {}, 18 * 336),
    (MS + "MoEPacked", [(3, 8), (3, 4), (4, 16, 5), None, (4, 8, 9)], (3, 8), {"k": 2}, 6 * 256),
    ("BasicLSTMCellWeightGrad", [(2, 5), (2, 7), (2, 28)], (12, 28), {}, 2 * 12 * 28),
    ("DynamicRNNGrad", [(9, 2, 5), (12, 28)], (12, 28), {}, 2 * 18 * 336),
    (
        "CudnnGRU",
        [(9, 2, 5)],
        (9, 2, 7),
        {"hidden_size": 7, "num_layers": 1, "bidirectional": False},
        9 * 2 * 21 * (5 + 7),
    ),
    ("AllGatherMatmul", [(3, 5), (5, 7)], (6, 7), {}, 6 * 5 * 7),
    ("MatmulReduceScatter", [(6, 5), (5, 7)], (3, 7), {}, 6 * 5 * 7),
    ("InplaceMatmulAdd", [(5, 3), (5, 7), (3, 7)], (3, 7), {}, 3 * 5 * 7),
    ("GroupedMatmul", [(6, 5), (2, 5, 7)], (6, 7), {}, 6 * 5 * 7),
    ("FFNExt", [(3, 5), (2, 5, 14), (2, 7, 5)], (3, 5), {}, 3 * (70 + 35)),
]


@pytest.mark.parametrize(("op", "inputs", "output", "attrs", "multiplications"), CASES)
def test_each_form_by_hand(op, inputs, output, attrs, multiplications):
    assert costs(single(op, inputs, output, **attrs)).flops["y"] == 2 * multiplications


@pytest.mark.parametrize("seed", range(30))
def test_a_product_of_ones_sums_to_its_multiplications(seed):
    rng = random.Random(seed)
    rows, depth, columns, batch = rng.sample(range(2, 9), 4)
    a = rng.choice([(depth,), (rows, depth), (1, rows, depth), (2, batch, rows, depth)])
    b = rng.choice([(depth,), (depth, columns), (batch, depth, columns)])
    product = np.ones(a) @ np.ones(b)
    assert costs(single("MatMul", [a, b], product.shape)).flops["y"] == 2 * product.sum()


@pytest.mark.parametrize(
    ("name", "flops"),
    [
        ("nbits.onnx", 4_096),
        ("qop.onnx", 31_104),
        ("lstmcell.pt2", 1_536),
        ("flex_score_mod.onnx", 16_384),
        ("out_dtype_mm.pt2", 128),
        ("cdist.onnx", 120),
        ("matrix_power.pt2", 1_024),
        ("prompt_flash_attention.mindir", 2_097_152),
        # TransposeBatchMatmulTranspose, QuantMatmul, Correlate, and the parts of GmmBackward.
        ("device_products.mindir", 2 * (2 * 3 * 5 * 7 + 3 * 5 * 7 + 7 * 3 + 2 * 6 * 5 * 7)),
        ("scan1000.onnx", 16_384_000),
        ("einsum3.pt2", 2 * (2 * 4 * 5 * 6 + 2 * 4 * 6)),
    ],
)
def test_files_that_the_frameworks_wrote(name, flops):
    assert costs(fault(name)).flops.sum(skipna=False) == flops


def test_a_cache_of_fixed_size_says_nothing():
    with pytest.warns(GraphmineWarning, match="depend on the data: com.microsoft.MultiHead"):
        assert costs(fault("mha_shared_buffer.onnx")).flops["a"] is pd.NA


def test_a_list_of_operands_is_read_through_its_tuple():
    dag = single("MakeTuple", [(3, 5), (5, 7)], [(3, 5), (5, 7)])
    dag.add_node("z", op="Einsum", attrs={"equation": "ij,jk"}, outputs=[("float32", (3, 7))])
    dag.add_edge("y", "z", port=0, whole=True)
    assert costs(dag).flops["z"] == 2 * 3 * 5 * 7


def test_a_tuple_without_shapes_has_those_of_its_operands():
    dag = nx.MultiDiGraph()
    for name, depth in (("a", 5), ("b", 2)):
        pack = single("MakeTuple", [(3, depth), (depth, 7)], [None, None])
        pack.add_node("z", op="Einsum", attrs={"equation": "ij,jk"}, outputs=[("float32", (3, 7))])
        pack.add_edge("y", "z", port=0, whole=True)
        dag.update(nx.relabel_nodes(pack, {node: name + node for node in pack}))
    assert costs(dag).flops[["az", "bz"]].tolist() == [2 * 3 * 5 * 7, 2 * 3 * 2 * 7]


def test_users_price_their_own_operators():
    graph, seen = fault("custom_op.pt2"), []
    with pytest.warns(GraphmineWarning, match=r"mylib.swiglu \(2\).*flops="):
        assert costs(graph).flops.sum(skipna=False) is pd.NA
    rules = {"mylib.swiglu": lambda *shapes: seen.append(shapes) or 128}
    assert costs(graph, flops=rules).flops.tolist().count(128) == 2
    assert seen[0] == ([(2, 4), (4, 4), (4, 4)], [(2, 4)])
    rules["aten.add.Tensor"] = lambda _, outputs: np.prod(outputs[0])
    assert costs(graph, flops=rules).flops.sum() == 2 * (128 + 8)


def test_a_users_rule_never_sees_an_unknown_size():
    dag = single("my.op", [("batch", 5)], ("batch", 7))
    rules = {"my.op": lambda inputs, _: inputs[0][0]}
    with pytest.warns(GraphmineWarning, match="lack of sizes"):
        assert costs(dag, flops=rules).flops["y"] is pd.NA
    assert costs(dag, dims={"batch": 3}, flops=rules).flops["y"] == 3


@pytest.mark.parametrize(
    ("rule", "message"),
    [(7, "a function"), (lambda *_: -1, "at least 0"), (lambda *_: [][0], "failed on y: Index")],
)
def test_a_bad_rule_gets_one_line(rule, message):
    with pytest.raises(GraphmineError, match=message):
        costs(single("my.op", [(3,)], (3,)), flops={"my.op": rule})


def test_lenet_by_hand(real):
    first = 6 * 28 * 28 * 25
    forward = 2 * 2 * (first + 16 * 10 * 10 * 6 * 25 + 400 * 120 + 120 * 84 + 84 * 10)
    for graph in real("lenet"), graphmine.load(FIXTURES / "lenet_ms1.pb"):
        assert costs(graph.phase("forward")).flops.sum() == forward
        # The image needs no gradient.
        assert costs(graph.phase("backward")).flops.sum() == 2 * forward - 2 * 2 * first


@pytest.mark.parametrize("name", ["jit_kernel.pb", "tp_one_r0.pb"])
def test_a_transformers_backward_pass_costs_twice_its_forward_pass(name):
    graph = graphmine.load(FIXTURES / name)
    forward, backward = (costs(graph.phase(p)).flops.sum() for p in ("forward", "backward"))
    assert backward == 2 * forward > 0


@pytest.mark.parametrize(
    ("op", "cause"),
    [
        ("CusMatMulCubeDenseLeft", "products that have no rule"),
        ("com.microsoft.PagedAttention", "depend on the data"),
        ("FusionOp_MatMul_Relu", "types that graphmine does not know"),
        ("mylib.swiglu", "types that graphmine does not know"),
    ],
)
def test_what_may_hold_a_product_is_named_and_missing(op, cause):
    with pytest.warns(GraphmineWarning, match=rf"{cause}: {op} \(1\)"):
        assert costs(single(op, [(3, 5), (5, 7)], (3, 7))).flops["y"] is pd.NA


def test_a_name_that_only_sounds_like_a_product_costs_nothing():
    innocent = "ResizeBilinearV2 aten.upsample_bilinear2d DequantizeLinear SparseToDense RNNTLoss"
    for op in [*innocent.split(), "aten.lgamma", "aten.cummax"]:
        assert costs(single(op, [(3, 5), (5, 7)], (3, 7))).flops["y"] == 0


@pytest.mark.parametrize("size", [-1, None, "batch"])
def test_an_unknown_size_is_missing(size):
    with pytest.warns(GraphmineWarning, match="--dim batch=N" if size == "batch" else "MatMul"):
        row = costs(single("MatMul", [(size, 5), (5, 7)], (size, 7))).loc["y"]
    assert row[["flops", "bytes", "seconds"]].isna().all()


def test_dims_reach_into_formulas():
    dag = single("MatMul", [("b*(s + 1)", 5), (5, "my size")], ("b*(s + 1)", "my size"))
    row = costs(dag, dims={"b": 2, "s": 2, "my size": 7}).loc["y"]
    assert (row.flops, row.bytes) == (2 * 6 * 5 * 7, 4 * 6 * 7)
    for dims, message in ({"B": 2}, "no size is called 'B'"), ({"b": -1}, "at least 0"):
        with pytest.raises(GraphmineError, match=message):
            costs(dag, dims=dims)


def test_formulas_are_never_run():
    assert evaluate("Max(1, CeilDiv(n, 2)) + n % 2 + n**2", {"n": 5}) == 29
    for formula in "n / 2", "n - 9", "9**9**9", "__import__('os')", "n // 0", "(" * 999, "m":
        assert evaluate(formula, {"n": 5}) is None


def test_a_count_beyond_64_bits_does_not_wrap():
    big = (2**22, 2**22)
    assert math.isclose(costs(single("MatMul", [big, big], big)).flops["y"], 2**67)
