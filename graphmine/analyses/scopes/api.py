"""`graphmine.scopes`: which namespaces are copies of one another, and which should have been.

1. `find_scopes` builds the tree of scopes, and sorts them into classes of isomorphic contents.
2. `survey` looks for siblings of one cell type that fall into several classes.
3. `explain` says how each odd class differs from the usual one.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from graphmine.ir.isomorphism import Shape, group_isomorphic, shape_of
from graphmine.ir.operators import OperatorGraph
from graphmine.ir.ranking import mix
from graphmine.ir.store import Store
from graphmine.ir.tree import ROOT, PathTree
from graphmine.ir.walks import Lists
from graphmine.model.graph import Graph, model_of
from graphmine.model.loading import GraphLike, as_graph
from graphmine.model.model import Model
from graphmine.options import MODES, one_of
from graphmine.patterns.differences import Side, describe_difference

if TYPE_CHECKING:
    import pandas as pd

_SHOWN = 6  # items in one list


@dataclass(eq=False)
class Scope:
    """A namespace, with the operators in it and in all those below it."""

    path: str
    depth: int
    size: int  # in operators
    contents_of: Callable[[], tuple[list[int], Shape]] = field(repr=False)
    children: dict[str, Scope] = field(default_factory=dict)
    equal_to: int = -1  # the index of the first scope whose contents are isomorphic
    is_wrapped: bool = False  # its parent holds nothing else, and so stands for it

    @property
    def operators(self) -> list[int]:
        """Its nodes of the store, in topological order."""
        return self.contents_of()[0]

    @property
    def contents(self) -> Shape:
        return self.contents_of()[1]

    @property
    def cell(self) -> str:
        """The cell type: `Dense` for `fc1-Dense`, and `layer*` for `layer3` or `layer.3`."""
        name = self.path.rpartition("/")[2]
        cell = name.rpartition("-")[2]
        if "-" in name and cell and not cell.isdigit():
            return cell
        return re.sub(r"[-._]?(\d+|\[\d+\])$", "*", name)


class Oddity(NamedTuple):
    """Siblings that equal each other, but not the usual ones of their cell type."""

    odd: list[Scope]
    usual: list[Scope]
    difference: str


class Survey(NamedTuple):
    """The scopes of a graph, compared."""

    # Those with copies or an oddity, by `equal_to`, outermost first.
    classes: dict[int, list[Scope]]
    oddities: list[Oddity]  # outermost first
    scopes: int  # how many were compared


def scopes(graph: GraphLike, *, isomorphism: str = "structure") -> pd.DataFrame:
    """Find the scopes whose contents are exactly isomorphic, whatever their names.

    Parameters
    ----------
    graph
        A `Graph`, a path or a networkx DAG.
    isomorphism
        `"structure"` or `"detailed"`, as in `mine`.

    Returns
    -------
    pandas.DataFrame
        One row a class of equal scopes, outermost first: its number (`class`), `depth`, `size` in
        operators, `count`, `cell` type and `scopes`. Where siblings of one cell type fall into
        several classes, `odd` lists the scopes that are unlike the usual ones and `difference` says
        how. A class of one scope appears only in such a comparison.

    Examples
    --------
    >>> import networkx as nx
    >>> dag = nx.path_graph(7, create_using=nx.DiGraph)
    >>> dag.add_node(0, kind="parameter")
    >>> for at, op in enumerate(["MatMul", "ReLU", "MatMul", "ReLU", "MatMul", "Tanh"]):
    ...     dag.add_node(at + 1, op=op, scope=f"net/{at // 2}-Layer")
    >>> table = scopes(dag)
    >>> table.scopes.tolist()
    [['net/0-Layer', 'net/1-Layer'], ['net/2-Layer']]
    >>> table.difference[1]
    'unlike class 0: +1 Tanh, -1 ReLU'
    """
    return to_frame(survey(as_graph(graph), isomorphism))


def survey(graph: Graph, mode: str) -> Survey:
    """Classify the scopes of `graph`, and explain the odd ones among siblings."""
    one_of(mode, "isomorphism", MODES)
    model = model_of(graph)
    store = model.store
    _warn_if_collapsed(model)
    everything = find_scopes(model.operators, model.labels(mode))
    named = [scope for scope in everything[1:] if not scope.is_wrapped]
    classes: dict[int, list[Scope]] = defaultdict(list)
    for scope in named:
        classes[scope.equal_to].append(scope)

    oddities = []
    for parent in sorted((s for s in everything if len(s.children) > 1), key=_outermost):
        for groups in _families(parent):
            usual = max(groups, key=lambda group: (len(group), len(classes[group[0].equal_to])))
            oddities += [
                Oddity(group, usual, explain(store, group[0], usual[0], mode))
                for group in groups
                if group is not usual and _comparable(store, group[0], usual[0])
            ]
    compared = {group[0].equal_to for oddity in oddities for group in (oddity.odd, oddity.usual)}
    listed = [key for key, members in classes.items() if len(members) > 1 or key in compared]
    for key in listed:
        classes[key].sort(key=_outermost)
    listed.sort(key=lambda k: (classes[k][0].depth, -classes[k][0].size, _outermost(classes[k][0])))
    return Survey({key: classes[key] for key in listed}, oddities, len(named))


def to_frame(found: Survey) -> pd.DataFrame:
    """Return the table that `scopes` describes."""
    import pandas as pd

    number = {key: place for place, key in enumerate(found.classes)}
    odd: dict[int, list[str]] = defaultdict(list)
    notes: dict[int, dict[str, None]] = defaultdict(dict)
    for oddity in found.oddities:
        key = oddity.odd[0].equal_to
        odd[key] += [scope.path for scope in oddity.odd]
        notes[key][f"unlike class {number[oddity.usual[0].equal_to]}: {oddity.difference}"] = None
    rows = [
        (
            *(number[key], members[0].depth, members[0].size, len(members)),
            ", ".join(dict.fromkeys(scope.cell for scope in members)),
            [scope.path for scope in members],
            odd[key],
            " | ".join(notes[key]),
        )
        for key, members in found.classes.items()
    ]
    numbers = ["class", "depth", "size", "count"]
    table = pd.DataFrame(rows, columns=[*numbers, "cell", "scopes", "odd", "difference"])
    return table.astype(dict.fromkeys(numbers, "int64") | {"cell": str, "difference": str})


def _warn_if_collapsed(model: Model) -> None:
    selection = model.selection
    if selection.include or selection.exclude or selection.repair_scopes:
        return  # selecting by scope has warned already, unless they are repaired
    nodes = model.whole.operators.node[model.in_whole]
    model.whole.warn_if_collapsed(nodes, "true copies may differ here", stacklevel=5)


def _outermost(scope: Scope) -> tuple[int, list[int | str]]:
    """Return a key that sorts by depth, and then by name with `layer2` before `layer10`."""
    parts = re.split(r"([0-9]{1,18})", scope.path)
    return scope.depth, [int(part) if at % 2 else part for at, part in enumerate(parts)]


def _families(parent: Scope) -> Iterator[list[list[Scope]]]:
    """Yield the children of each cell type, grouped by class."""
    families: dict[str, dict[int, list[Scope]]] = defaultdict(lambda: defaultdict(list))
    for child in sorted(parent.children.values(), key=_outermost):
        families[child.cell][child.equal_to].append(child)
    return (list(groups.values()) for groups in families.values() if len(groups) > 1)


def _comparable(store: Store, odd: Scope, usual: Scope) -> bool:
    """Tell whether two siblings of one cell type were meant to be copies.

    A bare number names no cell type, so such siblings must share half of their operators.
    """
    if odd.cell != "*":
        return True
    ours, theirs = (Counter(store.op[node] for node in s.operators) for s in (odd, usual))
    return 2 * (ours & theirs).total() >= max(ours.total(), theirs.total())


def find_scopes(operators: OperatorGraph, labels: np.ndarray) -> list[Scope]:
    """Return every scope, classified. The first is the nameless one that holds the whole graph."""
    store, node, tree = operators.store, operators.node, PathTree()
    codes = store.scope.codes[node].tolist()
    entered = {code: tree.enter(store.scope.values[code]) for code in dict.fromkeys(codes)}
    home = np.array(list(map(entered.__getitem__, codes)), np.int64)
    own = Lists.group(len(tree), home, np.arange(len(node)))
    below = Lists.group(len(tree), np.array(tree.parent[1:], np.int64), np.arange(1, len(tree)))
    # Nothing is known about a call whose body is lost, so it equals nothing.
    colour = np.where(store.minable, labels, -1 - np.arange(len(store)))[node]
    colours = colour.tolist()

    @cache
    def contents(at: int) -> tuple[list[int], Shape]:
        within = [at]
        for each in within:
            within += below.of(each)
        ops = np.sort(own.of_all(np.array(within))).tolist()
        return node[ops].tolist(), shape_of(operators, colours, ops)

    # Only scopes whose labels have one sum can be isomorphic, so no other's contents are needed.
    noise = np.zeros(len(tree), np.uint64)
    np.add.at(noise, home, mix(colour.astype(np.uint64)))
    sizes, sums = own.lengths().tolist(), noise.tolist()
    for at in range(len(tree) - 1, ROOT, -1):
        sizes[tree.parent[at]] += sizes[at]
        sums[tree.parent[at]] = (sums[tree.parent[at]] + sums[at]) % 2**64
    scopes = [Scope("", 0, sizes[ROOT], partial(contents, ROOT), equal_to=ROOT)]
    for at in range(1, len(tree)):
        parent, name = scopes[tree.parent[at]], tree.label[at]
        path = f"{parent.path}/{name}" if parent.depth else name
        scope = Scope(path, tree.depth[at], sizes[at], partial(contents, at), equal_to=at)
        scope.is_wrapped = parent.depth > 0 and scope.size == parent.size
        parent.children[name] = scope
        scopes.append(scope)
    rivals = [at for at in range(1, len(tree)) if not scopes[at].is_wrapped]
    counts = Counter(sums[at] for at in rivals)
    rivals = [at for at in rivals if counts[sums[at]] > 1]
    for at, first in zip(rivals, group_isomorphic([contents(at)[1] for at in rivals]), strict=True):
        scopes[at].equal_to = rivals[first]
    for at, scope in enumerate(scopes):
        if scope.is_wrapped:
            scope.equal_to = scopes[tree.parent[at]].equal_to
    return scopes


def explain(store: Store, odd: Scope, usual: Scope, mode: str) -> str:
    """Return how `odd` differs from `usual`, and in which child if it is only one."""
    sides = (Side(scope.operators, scope.contents.colours) for scope in (odd, usual))
    text = describe_difference(store, next(sides), next(sides), mode, _SHOWN)
    place = _locate(odd, usual).path.removeprefix(odd.path).strip("/")
    return f"{text} (in {place})" if place else text


def _locate(odd: Scope, usual: Scope) -> Scope:
    """Return the deepest scope within `odd` that holds all of its difference from `usual`."""
    while odd.children.keys() == usual.children.keys():
        names = [
            name
            for name in odd.children
            if odd.children[name].equal_to != usual.children[name].equal_to
        ]
        if len(names) != 1:
            break
        inner, other = odd.children[names[0]], usual.children[names[0]]
        if _surplus(inner, other) != _surplus(odd, usual):  # they differ outside that child too
            break
        odd, usual = inner, other
    return odd


def _surplus(odd: Scope, usual: Scope) -> Counter[int]:
    """Return how many more operators of each label `odd` has than `usual`."""
    surplus = Counter(odd.contents.colours)
    surplus.subtract(usual.contents.colours)
    return surplus
