"""`graphmine.nest`: its passes in order, and from their tree of groups to blocks and families."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from functools import partial

from graphmine.analyses.nest import passes
from graphmine.analyses.nest.copies import mark_copies
from graphmine.analyses.nest.families import LAYER_WORK
from graphmine.analyses.nest.folding import fold
from graphmine.analyses.nest.proposal import add_forks, add_units, by_module_calls
from graphmine.analyses.nest.repeats import fold_long_rows, merge_repeats
from graphmine.analyses.nest.tree import Context, Group, Reason
from graphmine.analyses.nest.trunk import trunk_of
from graphmine.collector import without_collections
from graphmine.ir.isomorphism import find_isomorphism, shape_of
from graphmine.ir.selection import PHASES
from graphmine.model.graph import Graph, model_of
from graphmine.model.loading import GraphLike, as_graph
from graphmine.model.phases import BACKWARD, FORWARD, OPTIMIZER
from graphmine.options import Options
from graphmine.patterns.differences import Side, describe_difference
from graphmine.patterns.hierarchy import MODULE, STRETCH, STRUCTURE, Block, Hierarchy
from graphmine.patterns.metrics import saving
from graphmine.patterns.naming import summarise_types, tell_apart
from graphmine.patterns.pattern import Pattern, make_pattern

PASSES: tuple[Callable[[Group, Context], Group], ...] = (
    passes.one_group_per_call,
    passes.add_function_calls,
    passes.drop_cores,
    merge_repeats,
    passes.drop_scaffolding,
    passes.drop_cores,
    passes.drop_twins,
    mark_copies,
    passes.drop_unrepeated,
    fold_long_rows,
    passes.order_children,
)
_EVIDENCE = {Reason.MODULE: MODULE, Reason.CALL: MODULE, Reason.STRETCH: STRETCH}


def nest(
    graph: GraphLike,
    *,
    scope_boundary: bool = False,
    scope_depth: int | None = None,
    isomorphism: str = "structure",
) -> Hierarchy:
    """Find the blocks that a model was written in: its modules, layers and their near-copies.

    Names and scopes tell where to cut, and where the file has none, the wiring does. They never
    tell what is equal. The options are those of `mine`, and say which blocks form a pattern.

    Raises
    ------
    GraphmineError
        If an option is out of range, or the graph cannot be read.

    Examples
    --------
    >>> import networkx as nx
    >>> dag = nx.path_graph(12, nx.DiGraph)
    >>> nx.set_node_attributes(dag, dict(enumerate(["Conv", "Norm", "Act"] * 4)), "op")
    >>> dag.add_edge("input", 0)
    >>> dag.nodes["input"]["op"] = "Input"
    >>> [op for _, op in nest(dag).top.nodes(data="op")]
    ['Input', 'Conv+Norm+Act', 'Conv+Norm+Act', 'Conv+Norm+Act', 'Conv+Norm+Act']
    """
    options = Options(
        scope_boundary=scope_boundary, scope_depth=scope_depth, isomorphism=isomorphism
    )
    loaded = as_graph(graph)
    context = Context(model_of(loaded), options)
    with without_collections():
        root = first_tree(context)
        for each in PASSES:
            root = each(root, context)
        groups = root.below()
        copies = _copies(groups)
        blocks = _blocks(groups, copies, context)
    rows = [[group.copy.ops for group in each if group.copy] for each in copies]
    return Hierarchy(loaded, options, blocks, partial(_patterns, loaded, options, rows))


def first_tree(context: Context) -> Group:
    """Return the tree that the passes start from: module calls, with forks and units in them."""
    whole = context.model.whole
    proposal, trunk = by_module_calls(whole), trunk_of(whole)
    return fold(add_units(add_forks(proposal, whole, trunk), whole, trunk), context)


def _copies(groups: list[Group]) -> list[list[Group]]:
    """Return the groups of each pattern: best saving first, but stretches last."""
    found = defaultdict(list)
    for group in groups:
        if group.copy:
            found[group.copy.pattern].append(group)

    def rank(copies: list[Group]) -> tuple[bool, int, int]:
        first = min(copies, key=lambda group: group.ops[-1])
        is_stretch = first.reason is Reason.STRETCH
        return is_stretch, -saving(len(copies), len(first.ops)), first.ops[-1]

    return sorted(found.values(), key=rank)


def _patterns(graph: Graph, options: Options, instances: list[list[list[int]]]) -> list[Pattern]:
    store, node = model_of(graph).store, model_of(graph).operators.node
    names = [summarise_types(store.op.take(node[rows[0]]).tolist()) for rows in instances]
    patterns = [
        make_pattern(graph, options.isomorphism, number, name, rows)
        for number, (name, rows) in enumerate(zip(names, instances, strict=True))
    ]
    tell_apart(patterns)
    return patterns


def _blocks(groups: list[Group], copies: list[list[Group]], context: Context) -> list[Block]:
    modules, operators = context.model.whole.modules, context.operators
    names = [operators.store.names[node] for node in operators.node.tolist()]
    pattern = {group: number for number, each in enumerate(copies) for group in each}
    relatives = _families(groups, context)
    family = {group: number for number, members in enumerate(relatives) for group in members}
    difference = {g: text for each in relatives for g, text in _differences(each, context).items()}
    calls = {
        (context.phase[group.ops[0]], group.subject): number
        for number, group in enumerate(groups)
        if group.reason is Reason.MODULE
    }
    parent: dict[Group, int] = {}
    summaries: dict[int | Group, str] = {}
    steps: Counter[int] = Counter()  # of each optimizer
    blocks = []
    for number, group in enumerate(groups):
        parent |= dict.fromkeys(group.children, number)
        name, key, phase = (
            context.class_of(group),
            pattern.get(group, group),
            context.phase[group.ops[0]],
        )
        if not name and key not in summaries:
            summaries[key] = summarise_types([context.types[op] for op in group.ops])
        block = Block(
            id=number,
            parent=parent.get(group),
            name=name or summaries[key],
            module=None,
            operators=list(map(names.__getitem__, group.copy.ops if group.copy else group.ops)),
            pattern=pattern.get(group),
            family=family.get(group),
            difference=difference.get(group, ""),
            phase=PHASES[phase],
            evidence=_EVIDENCE.get(group.reason, STRUCTURE),
        )
        if group.reason is Reason.MODULE:
            block.module = modules.paths[context.module(group)]
            if phase == OPTIMIZER:
                block.call = steps[group.subject]
                steps[group.subject] += 1
            else:
                block.call = modules.ordinals[group.subject]
                block.counterpart = calls.get((FORWARD + BACKWARD - phase, group.subject))
        blocks.append(block)
    return blocks


def _families(groups: list[Group], context: Context) -> list[list[Group]]:
    """Return the families of two or more. Exact copies all go where the first of them does.

    A light group is in a family only with its copies or, if it is a named single operator, with
    the equal ones of its class. Updates need only have equal types, as their bookkeeping varies.
    """
    layers = [g for g in groups if g.reason is not Reason.STRETCH and len(g.ops) > 1]
    found = passes.number_families(layers, context)
    home: dict[Hashable, Hashable] = {}
    members = defaultdict(list)
    for group in groups:
        key: Hashable = group.copy.pattern if group.copy else group
        if len(group.ops) == 1:
            op = group.ops[0]
            key = context.phase[op], context.class_of(group), context.labels[op], group.is_wrapper()
        is_layer = group in found and context.profile(group).work >= LAYER_WORK
        kind: Hashable = found[group] if is_layer else (key,)
        if group.copy and not is_layer and context.phase[group.ops[0]] == OPTIMIZER:
            kind = group.reason, *(context.types[op] for op in group.copy.ops)
        members[home.setdefault(key, kind)].append(group)
    return [each for each in members.values() if len(each) > 1]


def _differences(family: list[Group], context: Context) -> dict[Group, str]:
    """Compare each member with the commonest; of those equally common, with the smallest."""
    operators, labels = context.operators, context.labels
    if len(family[0].ops) == 1 or all(
        g.copy and g.copy.pattern == _pattern(family[0]) for g in family
    ):
        return {}
    # Copies share no pattern if they are not connected, cross the scope boundary or are wrapped.
    examples: dict[Hashable, list[Group]] = defaultdict(list)
    variant: dict[Hashable, Group] = {}
    for group in family:
        if (key := _pattern(group)) not in variant:
            rivals = examples[len(group.ops), labels[group.ops].sum()]
            own = shape_of(operators, labels.data, group.ops) if rivals else None
            shapes = ((each, shape_of(operators, labels.data, each.ops)) for each in rivals[:4])
            equal = (
                each for each, shape in shapes if own and find_isomorphism(own, shape) is not None
            )
            variant[key] = next(equal, group)
            rivals += [group] * (variant[key] is group)
    counts = Counter(variant[_pattern(group)] for group in family)
    usual = max(counts, key=lambda group: (counts[group], -len(group.ops)))

    def side(group: Group) -> Side:
        return Side(operators.node[group.ops].tolist(), labels[group.ops].tolist())

    mode = context.options.isomorphism
    texts = {
        each: describe_difference(operators.store, side(each), side(usual), mode)
        for each in counts
        if each is not usual
    }
    return {group: texts.get(variant[_pattern(group)], "") for group in family}


def _pattern(group: Group) -> int | Group:
    return group.copy.pattern if group.copy else group
