"""Each pass of `nest` alone: what it changes, and that it leaves its input and a valid tree."""

import networkx as nx
import pytest

from graphmine import Graph, Options
from graphmine.analyses.nest import passes
from graphmine.analyses.nest.api import PASSES, first_tree
from graphmine.analyses.nest.copies import mark_copies
from graphmine.analyses.nest.tree import Context, Group, Reason
from graphmine.model.graph import model_of
from tests.dags import chain, parse, random_dag, real


def context_of(dag):
    return Context(model_of(dag if isinstance(dag, Graph) else Graph.from_networkx(dag)), Options())


def outline(root):
    return [(group.reason, tuple(group.ops), len(group.children)) for group in root.walk()]


def group(reason, ops, *children):
    return Group(reason, list(ops), list(children))


@pytest.mark.parametrize("dag", [*map(random_dag, range(8)), "lenet", "resnet50"])
def test_every_pass_leaves_its_input_alone_and_every_level_a_dag(dag):
    context = context_of(real(dag) if isinstance(dag, str) else dag)
    edges = list(
        zip(context.operators.source.tolist(), context.operators.target.tolist(), strict=True)
    )
    root = first_tree(context)
    for each in PASSES:
        before, old = outline(root), root
        root = each(old, context)
        assert outline(old) == before
        for parent in (group for group in root.walk() if group.children):
            part = {op: op for op in parent.ops}
            part |= {op: child for child in parent.children for op in child.ops}
            assert len(part) == len(parent.ops)
            inner = ((part[s], part[t]) for s, t in edges if s in part and t in part)
            assert nx.is_directed_acyclic_graph(nx.DiGraph((a, b) for a, b in inner if a != b))


def test_a_state_that_runs_through_two_modules_divides_neither():
    context = context_of(
        parse("""
            a1 = Neg(x) @a; w = Load(p, U) @b; s = UpdateState(U, w) @b
            a2 = Assign(q, a1, s) @a; b1 = Mul(a2, w) @b; b2 = Neg(b1) @b
        """)
    )
    names = [context.model.store.names[node] for node in context.operators.node]
    modules = [g for g in first_tree(context).walk() if g.reason is Reason.MODULE]
    held = [{names[op] for op in each.ops} - {"w", "s"} for each in modules]
    assert held == [{"a1", "a2"}, {"b1", "b2"}]


def test_only_the_heaviest_piece_stands_for_a_call():
    root = group(Reason.PHASE, range(6), group(Reason.MODULE, [0]), group(Reason.MODULE, [2, 3]))
    after = passes.one_group_per_call(root, context_of(chain("ABCDEF")))
    assert [child.reason for child in after.children] == [Reason.PIECE, Reason.MODULE]


def test_a_fork_that_is_nearly_its_parent_is_dropped():
    context = context_of(chain("ABCDEFGHIJKL"))
    for size, kept in (11, 0), (7, 1):
        root = group(
            Reason.PHASE, range(12), group(Reason.MERGE, range(12), group(Reason.FORK, range(size)))
        )
        assert len(passes.drop_cores(root, context).children[0].children) == kept


def test_of_twins_the_module_stays():
    root = group(Reason.PHASE, range(3), group(Reason.MERGE, [0, 1], group(Reason.MODULE, [0, 1])))
    assert outline(passes.drop_twins(root, context_of(chain("ABC"))))[1:] == [
        (Reason.MODULE, (0, 1), 0)
    ]


def test_light_groups_stay_only_as_copies():
    context = context_of(chain("XABABCD"))
    root = group(Reason.PHASE, range(7), *(group(Reason.MERGE, [i, i + 1]) for i in (1, 3, 5)))
    after = passes.drop_unrepeated(mark_copies(root, context), context)
    assert [child.copy.ops for child in after.children] == [[1, 2], [3, 4]]


ATTENTION = """
    n{i} = LayerNormalization(x{p}); q{i} = MatMul(n{i}, wq{i}); k{i} = MatMul(n{i}, wk{i})
    %s
    s{i} = MatMul(a{i}, b{i}); x{i} = Add(x{p}, s{i})
"""
LAYERS = {
    "the sizes of a reshape": ATTENTION
    % """z{i} = Shape(n{i}); g{i} = Gather(z{i}, 0); h{i} = Gather(z{i}, 1)
        u{i} = Concat(g{i}, h{i}); v{i} = Concat(h{i}, g{i})
        a{i} = Reshape(q{i}, u{i}); c{i} = Reshape(k{i}, v{i}); b{i} = Expand(c{i}, z0)""",
    "a shared table that each layer prepares": ATTENTION
    % "t{i} = Unsqueeze(table, 1); a{i} = Mul(q{i}, t{i}); b{i} = Mul(k{i}, t{i})",
    "a formula that reads its operand often": """
        n{i} = LayerNormalization(x{p}); q{i} = MatMul(n{i}, wq{i}); a{i} = Mul(q{i}, 2)
        b{i} = Mul(a{i}, q{i}); c{i} = Mul(b{i}, q{i}); d{i} = Tanh(c{i}); e{i} = Mul(d{i}, q{i})
        s{i} = MatMul(e{i}, wk{i}); x{i} = Add(x{p}, s{i})""",
}


@pytest.mark.parametrize("beside", LAYERS)
def test_a_residual_block_is_one_fork_in_spite_of(beside):
    layers = "".join(LAYERS[beside].format(i=i + 1, p=i) + ";" for i in range(4))
    start = "x0 = MatMul(x, w); z0 = Shape(x0); e = MatMul(at, f); table = Cos(e);"
    context = context_of(parse(start + layers))
    names = [context.model.store.names[node] for node in context.operators.node]
    forks = [g for g in first_tree(context).walk() if g.reason is Reason.FORK]
    held = [{names[op] for op in each.ops} for each in forks]
    for i in range(1, 5):
        assert any({f"n{i}", f"q{i}", f"s{i}", f"x{i}"} <= ops for ops in held)


def test_a_shortcut_hides_no_fork_that_starts_with_it():
    context = context_of(
        parse("""
            x = MatMul(in, w); q = MatMul(x, wq); k = MatMul(x, wk); v = MatMul(x, wv)
            s = MatMul(q, k); a = MatMul(s, v); o = MatMul(a, wo); y = Add(x, o)
        """)
    )
    names = [context.model.store.names[node] for node in context.operators.node]
    forks = [g for g in first_tree(context).walk() if g.reason is Reason.FORK]
    assert [{names[op] for op in each.ops} for each in forks] == [set("qkvsaoy"), set("qkvsa")]
