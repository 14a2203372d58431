"""What weights' names say: an operator that reads `layers.5.fc.weight` is in `layers.5.fc`."""

import re
from collections import defaultdict
from itertools import takewhile

from graphmine.ir.table import PRODUCTS, Kind
from graphmine.ir.tree import ROOT
from graphmine.model.flow import Flow
from graphmine.model.modules.tree import Names, Placement

_PASS_MARKS = re.compile(r"^\W*(CR_)?")  # MindSpore's passes put these before a body's parameters

Path = tuple[str, ...]


def place_by_weights(flow: Flow, placement: Placement, ops: list[int]) -> tuple[set[int], set[int]]:
    """Move each operator to the module that owns its weights, unless its scope is as good.

    A scope is as good if it is stated, agrees with the weight's name, or is shared with the reader
    of no other module's weights. Return the operators that have an owner, and those of them that
    are now known to be in the right module.
    """
    names, module, is_stated, may_be_collapsed, *_ = placement
    weights = _named_weights(flow, placement, ops)
    owners = {op: owner for op, paths in weights.items() if (owner := _owner(flow, op, paths))}
    homes = defaultdict(set)
    for op, owner in owners.items():
        homes[module[op], flow.type[op]].add(owner)
    alone = {
        op for op in owners if module[op] != ROOT and len(homes[module[op], flow.type[op]]) == 1
    }
    alone = alone if may_be_collapsed else set()
    directory = _Directory(names)
    agreeing = {
        op for op, owner in owners.items() if directory.learn(owner, module[op], op in alone)
    }

    def signature(op: int) -> tuple[int, str, frozenset[str]]:
        return module[op], flow.type[op], frozenset(path[-1] for path in weights[op])

    # A module whose operator has another's scope, and weights of the same names, is of its class.
    own = {signature(op) for op in agreeing if directory.known(owners[op]) == module[op]}
    facts, node, found = flow.store.facts, flow.operators.node, {}
    calls = {op for op in owners if may_be_collapsed and flow.store.callee[node[op]] is not None}
    alone -= calls  # a call has its caller's scope
    for op in sorted(owners.keys() - agreeing | calls):
        if is_stated[op] and not facts[node[op]].rewritten:
            continue
        if is_stated[op]:
            found[op] = directory.find_flat(owners[op])
        elif op not in alone:
            found[op] = directory.find(owners[op], module[op] if signature(op) in own else ROOT)
        elif _is_called_by(flow, placement, op, directory.known(owners[op][:-1])):
            found[op] = directory.find(owners[op], module[op], is_new=True)

    # A module that has others below it may hand its own weights down to one of them. A call hands
    # them to its body, and so stands for the whole module.
    inner = {found.get(op, module[op]) for op in owners}
    outer = {each for home in inner for each in names.path(home)[:-1]}
    handed = {op for op, home in found.items() if home in outer and may_be_collapsed}
    handed = {op for op in handed if flow.entry[op].kind is not Kind.CALL}
    for op in found.keys() - handed:
        module[op], is_stated[op] = found[op], False
    return set(owners), owners.keys() - handed


def _named_weights(flow: Flow, placement: Placement, ops: list[int]) -> dict[int, list[Path]]:
    """Return the dotted names of the weights that each operator reads, where it reads any.

    A weight that is read in several scopes says nothing: it is tied, or merely equal to another.
    Nor does a table that a product reads a nameless transpose of, as a tied output layer does.
    """
    store, places = flow.store, defaultdict(set)
    module, (fixed, indirect) = placement.module, placement.reads
    read = {op: flow.parameters[op] for op in ops if op in flow.parameters}
    for op in [op for op in read if flow.entry[op].kind is Kind.CAST and op not in fixed]:
        del read[op]  # it reads only the scales of a quantised value
    read |= {
        op: list(indirect[op]) for op in indirect.keys() & ops if flow.entry[op].kind in PRODUCTS
    }
    for op, nodes in read.items():
        for weight in nodes if op not in fixed or flow.entry[op].kind in PRODUCTS else ():
            places[weight].add(module[op] or -op)
    products = (op for op in read if flow.entry[op].kind in PRODUCTS)
    nameless = (w for op in products for w in read[op] if "." not in store.names[w])
    shapes = (store.type_of(weight).shape or () for weight in nameless)
    copies = {shape[::-1] for shape in shapes if len(set(shape)) == 2}
    found = {}
    for op, nodes in read.items():
        own = [w for w in nodes if len(places[w]) <= 1]
        if copies and flow.entry[op].kind is Kind.COPY:
            own = [w for w in own if store.type_of(w).shape not in copies]
        names = [_weight_name(store.names[w], store.function[w]) for w in own]
        if paths := [tuple(name.split(".")) for name in names if "." in name and "/" not in name]:
            found[op] = paths
    return found


def _weight_name(name: str, function: str | None) -> str:
    """Return a parameter's name without its body's, and without the marks of MindSpore's passes.

    >>> _weight_name("body:▸CR_layers.0.fc.weight", "body")
    'layers.0.fc.weight'
    """
    return _PASS_MARKS.sub("", name.removeprefix(f"{function}:")) if function else name


def _owner(flow: Flow, op: int, weights: list[Path]) -> Path:
    """Return the module that holds all weights, apart from those that its own parents hand down."""
    owners = [path[:-1] for path in weights]
    deepest = max(owners, key=len)
    is_one_line = all(deepest[: len(each)] == each for each in owners)
    return (
        deepest if is_one_line and flow.entry[op].kind is not Kind.CALL else _shared_start(owners)
    )


def _is_called_by(flow: Flow, placement: Placement, op: int, outer: int | None) -> bool:
    """Tell whether an operator outside a module lies between two within it.

    That is so for a cell with two names, of which its scope has one and its weights the other.
    """
    names, module = placement.names, placement.module
    if not outer or names.common(outer, module[op]) in (outer, module[op]):
        return False
    sides = flow.producers[op], flow.consumers[op]
    near = [
        [far for each in side for far in (onward[each] if module[each] == module[op] else [each])]
        for side, onward in zip(sides, (flow.producers, flow.consumers), strict=True)
    ]
    return all(any(names.holds(outer, module[each]) for each in side) for side in near)


class _Directory:
    """Turns the paths of weights into modules, going by the operators whose scopes agree."""

    def __init__(self, names: Names) -> None:
        self._names = names
        self._known: dict[Path, int] = {}
        self._examples: dict[Path, int] = {}  # by the path without its numbers
        self._attributes = list(map(names.attribute, range(len(names))))
        self._children = {(names.parent[m], self._attributes[m]): m for m in range(1, len(names))}

    def learn(self, owner: Path, module: int, is_sure: bool) -> bool:
        """Tell whether a scope agrees with a weight's path, of which it may lack the last part.

        A scope that `is_sure` teaches as much as the two have in common at their ends.
        """
        parts: list[str] = []
        ends = {0: ROOT}
        for each in self._names.path(module):
            parts += self._attributes[each].split(".")
            ends[len(parts)] = each
        for start in range(len(parts) - max(len(owner) - 1, 1) + 1):
            shared = tuple(parts[start : start + len(owner)])
            if shared == owner[: len(shared)]:
                self._note(owner, ends, start, range(len(shared) + 1))
                return True
        if is_sure and (shared := _shared_start([tuple(parts[::-1]), owner[::-1]])):
            lengths = range(len(owner) - len(shared) + 1, len(owner) + 1)
            self._note(owner, ends, len(parts) - len(owner), lengths)
        return False

    def _note(self, owner: Path, ends: dict[int, int], start: int, lengths: range) -> None:
        for length in lengths:
            if (module := ends.get(start + length)) is not None:
                self._known.setdefault(owner[:length], module)
                self._examples.setdefault(_unnumbered(owner[:length]), module)

    def known(self, owner: Path) -> int | None:
        """Return the module of a path, if a scope names it."""
        if owner in self._known or not owner:
            return self._known.get(owner, ROOT)
        for length in range(1, min(len(owner), 3) + 1):  # a name may hold dots: `blocks.2.1`
            parent = self.known(owner[:-length])
            if (
                parent is not None
                and (key := (parent, ".".join(owner[-length:]))) in self._children
            ):
                self._known[owner] = self._children[key]
                return self._children[key]
        return None

    def find_flat(self, owner: Path) -> int:
        """Return the module of a path. A new one lies directly in a module that the file states."""
        if (module := self.known(owner)) is not None:
            return module
        prefixes = (length for length in range(len(owner) - 1, 0, -1) if self.known(owner[:length]))
        length = next(prefixes, 0)
        parent = self.known(owner[:length]) or ROOT
        self._known[owner] = module = self._names.child(parent, ".".join(owner[length:]))
        return module

    def find(self, owner: Path, like: int = ROOT, is_new: bool = False) -> int:
        """Return the module of a path. A new one is spelled like its siblings, or like `like`."""
        if not is_new and (module := self.known(owner)) is not None:
            return module
        names, example = self._names, self._examples.get(_unnumbered(owner), ROOT)
        if example != ROOT:
            length = names.attribute(example).count(".") + 1
        else:  # `layers.5` is one module, unless `layers` is one too
            is_item = owner[-1].isdigit() and len(owner) > 1 and self.known(owner[:-1]) is None
            length, example = 1 + is_item, like
        name, kind = ".".join(owner[-length:]), names.classes.get(example)
        if kind and names.label[example].endswith(f"-{kind}"):
            name += f"-{kind}"
        module = self._known[owner] = names.child(self.find(owner[:-length]), name)
        if kind:
            names.classes.setdefault(module, kind)
        return module


def _shared_start(paths: list[Path]) -> Path:
    levels = takewhile(lambda names: len(set(names)) == 1, zip(*paths, strict=False))
    return tuple(names[0] for names in levels)


def _unnumbered(path: Path) -> Path:
    return tuple("#" if name.isdigit() else name for name in path)
