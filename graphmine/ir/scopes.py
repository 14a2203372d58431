"""Reading scopes: paths of modules, with `/` between their segments and MindSpore's marks."""

import re
from typing import NamedTuple

_MARKS = re.compile(r"(?:[Gg]radients(?:/|$))*(?:recompute_)?")
_RULE = re.compile(r"(?:^|/)(?:Grad_|grad(?=[A-Z]))(\w+)(?:/.*)?$")
_OPTIMIZER = re.compile(r"(^|/)_?opt(im\w*)?(-|/|$)")


class Scope(NamedTuple):
    """The three parts of a scope. Joined, they give it back."""

    marks: str  # of a gradient or a recomputation
    module: str
    rule: str  # names the operator that a gradient belongs to


def split_scope(scope: str) -> Scope:
    """Return the parts of a scope.

    >>> split_scope("Gradients/Default/fc-Dense/Grad_MatMul")
    Scope(marks='Gradients/', module='Default/fc-Dense', rule='/Grad_MatMul')
    """
    start = found.end() if (found := _MARKS.match(scope)) else 0
    rule = _RULE.search(scope, start) if start else None
    end = rule.start() if rule else len(scope)
    return Scope(scope[:start], scope[start:end], scope[end:])


def differentiated_type(scope: str) -> str | None:
    """Return the type whose gradient rule made an operator, which even a collapsed scope has right.

    >>> differentiated_type("Gradients/a/gradReLU"), differentiated_type("Default/a")
    ('ReLU', None)
    """
    found = _RULE.search(split_scope(scope).rule)
    return found[1] if found else None


def is_gradient(scope: str) -> bool:
    return scope.partition("/")[0] in ("Gradients", "gradients")


def is_second_order(scope: str) -> bool:
    """Tell whether a scope is that of a gradient's gradient."""
    return is_gradient(scope) and is_gradient(scope.partition("/")[2])


def is_recomputed(scope: str) -> bool:
    return scope.startswith("recompute_")


def is_expanded(scope: str) -> bool:
    """Tell whether a scope is that of a kernel graph's part of a larger operator."""
    return scope.startswith("Expand/")


def is_optimizer(scope: str) -> bool:
    return _OPTIMIZER.search(scope) is not None


def is_from_mindspore(scope: str) -> bool:
    """Tell whether a scope lies under MindSpore's root, `Default`."""
    return "Default/" in f"{scope}/"


def scope_prefix(scope: str, depth: int | None) -> str:
    """Return the first `depth` segments of a scope, or all of it.

    >>> scope_prefix("Default/layer1/conv", 2)
    'Default/layer1'
    """
    return scope if depth is None else "/".join(scope.split("/")[:depth])


def class_in(segment: str) -> str | None:
    """Return the class of a cell, which MindSpore writes as `name-Class`."""
    _, dash, name = segment.rpartition("-")
    return name if dash and name.isidentifier() else None
