"""Opening result, hierarchy and dictionary files.

All take one path: parse the JSON, check the type of each field, find the part of the graph that
the file is about, and check that all it names is there. Whether it is valid is left to `verify`.
"""

import json
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import fields
from pathlib import Path
from types import NoneType
from typing import Any, NamedTuple, get_type_hints

from graphmine.errors import GraphmineError, GraphmineWarning, InvalidResultError, OptionError
from graphmine.files import PathLike, read_bytes
from graphmine.ir.selection import PHASES, Selection
from graphmine.model.gathering import gather, load_all
from graphmine.model.graph import Graph, model_of
from graphmine.model.loading import load
from graphmine.options import Options
from graphmine.patterns.definition import Definition
from graphmine.patterns.dictionary import (
    DetachedResult,
    Dictionary,
    NestedPattern,
    Source,
    instantiate,
    result_in,
)
from graphmine.patterns.hierarchy import EVIDENCE, Block, Hierarchy
from graphmine.patterns.metrics import Metrics
from graphmine.patterns.origin import (
    FIRST_RULES,
    Origin,
    OtherGraphError,
    part_by_digest,
    part_by_operators,
    rules_of,
)
from graphmine.patterns.pattern import Pattern, definition_of, locate
from graphmine.patterns.result import Result, origin_of
from graphmine.patterns.soundness import check_blocks, check_definitions, check_patterns
from graphmine.patterns.writing import DICTIONARY, HIERARCHY, RESULT, VERSIONS
from graphmine.version import RULES, __version__

Document = dict[str, Any]  # a JSON object

_LOADERS = {RESULT: "load_result", HIERARCHY: "load_hierarchy", DICTIONARY: "load_dictionary"}
_BLOCK_FIELDS = get_type_hints(Block) | {"operators": list}


class StoredPattern(NamedTuple):
    """One pattern of a file, read without its graph."""

    definition: Definition
    file: str
    origin: Origin


class _MalformedError(Exception):
    """A file is not one that this version can read."""


def load_stored(
    path: PathLike, graph: Graph, formats: Sequence[str] = (RESULT, HIERARCHY)
) -> Result | Hierarchy:
    """Return what a file of one of `formats` holds, on the part of `graph` that it is about."""
    with _opened(path, formats) as document:
        options, origin = _settings(document, Options), _origin(document)
        if document["format"] == RESULT:
            metrics, blocks = _metrics(document), []
            patterns = [_pattern(each) for each in _field(document, "patterns", list)]
        else:
            metrics, blocks = None, [_block(each) for each in _field(document, "blocks", list)]
            patterns = _patterns_of_blocks(document, blocks)
        graph = _find_part(path, graph, origin, blocks, patterns)
        if metrics is None:
            check_blocks(graph, blocks, patterns)
        check_patterns(graph, patterns)
    is_current = origin.rules == RULES
    for pattern in patterns:
        locate(pattern, graph, relabel=None if is_current else options.isomorphism)
    stored = (
        Hierarchy(graph, options, blocks, patterns.copy)
        if metrics is None
        else Result(graph, options, metrics, patterns)
    )
    stored._origin = None if is_current else origin
    if isinstance(stored, Result):
        stored._is_from_dictionary = document.get("dictionary") is True
    return stored


def is_dictionary(path: PathLike) -> bool:
    """Tell whether a path names a regular file that says it is a dictionary. A pipe is not read."""
    with suppress(GraphmineError, OSError, ValueError, RecursionError, TypeError, KeyError):
        return Path(path).is_file() and json.loads(read_bytes(path))["format"] == DICTIONARY
    return False


def read_dictionary(path: PathLike) -> Dictionary:
    """Return what a dictionary file holds. Its results have no graphs."""
    with _opened(path, [DICTIONARY]) as document:
        return _dictionary(document)


def _dictionary(document: Document) -> Dictionary:
    options = _settings(document, Options)
    patterns = [_nested_pattern(each) for each in _field(document, "patterns", list)]
    check_definitions(patterns)
    results: dict[str, Result] = {}
    sources, origins = {}, []
    for data in _field(document, "graphs", list):
        name, size = _field(data, "name", str), _field(data, "size", int)
        origins.append(_origin(data | {key: document.get(key) for key in ("graphmine", "rules")}))
        rows, instances = _field(data, "instances", list), defaultdict(list)
        are_rows = all(_is_pair(row, int, str) and 0 <= row[0] < len(patterns) for row in rows)
        _require(f"graph {name!r}", name=name not in results, instances=are_rows)
        for number, names in rows:
            _require(f"graph {name!r}", instances=len(names) == patterns[number].size)
            instances[number].append(names)
        _require(f"graph {name!r}", size=size >= sum(len(names) for _, names in rows))
        results[name] = DetachedResult(
            origins[-1], options, *instantiate(patterns, instances, size)
        )
        sources[name] = Source(_field(data, "dialect", str | None), _field(data, "alone", int))
    _require("the dictionary", graphs=bool(results))
    for pattern in patterns:
        pattern._is_dataflow = all(origin.selection.dataflow for origin in origins)
        pattern._origin = None if origins[0].rules == RULES else origins[0]
    dictionary = Dictionary(options, patterns, results, sources)
    if (stated := _field(document, "description_length", int)) != dictionary.description_length:
        raise InvalidResultError(
            f"description_length is given as {stated}, but is {dictionary.description_length}"
        )
    return dictionary


def attach(result: Result, graph: Graph) -> Result:
    """Return a result of a dictionary on the part of `graph` that it is about."""
    origin = origin_of(result)
    part = _find_part(origin.name, graph, origin, [], result.patterns)
    check_patterns(part, result.patterns)
    attached = result_in(part, result.options, result.metrics, result.patterns)
    if origin.rules != RULES:
        attached._origin = origin
        for pattern in attached.patterns:
            locate(pattern, part, relabel=result.options.isomorphism)
    return attached


def attach_all(dictionary: Dictionary, graphs: Any) -> dict[str, Result]:
    """Return each result of a dictionary on its own graph, which is known by its content.

    Raises `InvalidResultError` if one is not among `graphs`, which are as `grid` takes them.
    """
    given, attached = load_all(gather(graphs, Selection(), text_ir=True)), {}
    for name, result in dictionary.results.items():
        namesakes = [key for key in given if key == name or given[key].name == name]
        reason = "its graph is not among those given"
        for key in dict.fromkeys([*namesakes, *given]):
            try:
                attached[name] = attach(result, given[key])
                break
            except InvalidResultError as error:
                reason = str(error) if key in namesakes else reason
        else:
            raise InvalidResultError(f"{name}: {reason}")
    return attached


def load_pattern(path: PathLike, number: int | None, block: int | None = None) -> StoredPattern:
    """Read one pattern of a file, by its own id or by that of a block."""
    with _opened(path, list(_LOADERS)) as document:
        if block is not None:
            if document["format"] != HIERARCHY:
                noun = document["format"].partition("-")[2]
                raise OptionError(f"a {noun} has no blocks; choose a pattern with --pattern")
            number = _block(_with_id(document, "block", block)).pattern
            if number is None:
                raise OptionError(f"block {block} has no exact copy, so no pattern is stored")
        definition = _definition(_with_id(document, "pattern", number))
        in_order = all(0 <= edge[0] < edge[2] < definition.size for edge in definition.edges)
        if not in_order or len(definition.labels) not in (0, definition.size):
            raise _MalformedError(f"the edges or labels of pattern {number} do not fit its ops")
        if document["format"] == DICTIONARY:
            return as_stored(_dictionary(document).patterns[definition.id], Path(path).name)
        return StoredPattern(definition, Path(path).name, _origin(document))


def as_stored(pattern: NestedPattern, file: str = "the dictionary") -> StoredPattern:
    """Return a pattern of a dictionary with what is known of its making."""
    origin = pattern._origin or Origin(__version__, RULES, "", "", Selection())
    selection = Selection(dataflow=pattern._is_dataflow)
    return StoredPattern(pattern, file, origin._replace(selection=selection))


def relabelled(stored: StoredPattern, path: PathLike, graphs: Sequence[Path]) -> StoredPattern:
    """Return a pattern of older rules with today's labels, if its graph is among `graphs`."""
    own = [file for file in graphs if file.name == stored.origin.name]
    for file in own if FIRST_RULES < stored.origin.rules < RULES else ():
        with suppress(GraphmineError), warnings.catch_warnings(action="ignore"):
            pattern = load_stored(path, load(file)).patterns[stored.definition.id]
            origin = stored.origin._replace(rules=RULES)
            return StoredPattern(definition_of(pattern), stored.file, origin)
    return stored


def _find_part(
    path: PathLike, graph: Graph, origin: Origin, blocks: list[Block], patterns: list[Pattern]
) -> Graph:
    """Return the part of `graph` that a file is about, with a warning if its digest has changed."""
    try:
        return part_by_digest(graph, origin)
    except OtherGraphError:
        if origin.rules == RULES:
            raise
        operators = {name for block in blocks for name in block.operators}
        operators.update(name for each in patterns for names in each.instances for name in names)
        if (part := part_by_operators(graph, origin, operators, patterns)) is None:
            raise
    if not origin.has_digest_of(part):
        doubt = (
            f"written by graphmine {origin.release} for a graph with another digest, as after a "
            f"mended reader or selection; its instances fit {part.name} by names, types and edges"
        )
        if (selection := model_of(part).selection) != origin.selection:
            doubt += (
                f", but not today's ({origin.selection.describe()}), "
                f"so it is shown on ({selection.describe() or 'the whole graph'})"
            )
        warnings.warn(f"{path}: {doubt}", GraphmineWarning, stacklevel=4)
    return part


@contextmanager
def _opened(path: PathLike, formats: Sequence[str]) -> Iterator[Document]:
    """Give the content of a file in one of `formats`. Errors raised meanwhile get its path."""
    try:
        yield _parse(read_bytes(path), formats)
    except (_MalformedError, OptionError) as error:
        raise GraphmineError(f"{path}: {error}") from None
    except InvalidResultError as error:
        raise InvalidResultError(f"{path}: {error}") from None


def _parse(data: bytes, formats: Sequence[str]) -> Document:
    """Return the JSON of a file, after checking its format and that format's version."""
    refusal = f"not a {formats[0].replace('-', ' ')} file"
    try:
        document = json.loads(data)  # from bytes, this accepts UTF-8 and UTF-16, with any BOM
    except json.JSONDecodeError as error:
        cause = f"bad JSON at line {error.lineno}" if data.strip() else "it is empty"
        raise _MalformedError(f"{refusal}: {cause}") from None
    except (ValueError, RecursionError):
        raise _MalformedError(f"{refusal}: it is not JSON in UTF-8") from None
    found = str(document.get("format")) if isinstance(document, dict) else ""
    if found not in formats:
        hint = f"; {_LOADERS[found]} reads it" if found in _LOADERS else ""
        if hint and DICTIONARY in (found, formats[0]):
            hint += f", with{'out' * (found == DICTIONARY)} a graph"
        raise _MalformedError(f'{refusal}: its "format" is not "{formats[0]}"{hint}')
    version = _field(document, "version", int)
    if version > VERSIONS[found]:
        raise _MalformedError(
            f"{found.partition('-')[2]} format version {version} is newer than version "
            f"{VERSIONS[found]}, which this graphmine reads: upgrade graphmine"
        )
    return document


def _origin(document: Document) -> Origin:
    graph, release = _field(document, "graph", dict), document.get("graphmine")
    rules = _field(document, "rules", int | None)
    if isinstance(release, str):
        rules = rules_of(release, rules)
    elif rules is None:  # another program wrote it, and gets no allowance for mended rules
        rules = RULES
    name, sha256 = str(graph.get("name")), _field(graph, "sha256", str)
    return Origin(str(release), rules, name, sha256, _settings(document, Selection))


def _settings(document: Document, kind: Any) -> Any:
    """Return the `Options` or the `Selection`, which a file lists together."""
    recorded = _field(document, "options", dict)
    return kind(
        **{each.name: recorded[each.name] for each in fields(kind) if each.name in recorded}
    )


def _metrics(document: Document) -> Metrics:
    figures = _field(document, "metrics", dict)
    return Metrics(*(_field(figures, each.name, int | float) for each in fields(Metrics)))


def _definition(data: Any) -> Definition:
    number, ops, edges = (
        _field(data, "id", int),
        _field(data, "ops", list),
        _field(data, "edges", list),
    )
    labels = data.get("labels", [])
    _require(
        f"pattern {number}",
        ops=_is_list_of(ops, str),
        edges=all(map(_is_edge, edges)),
        labels=_is_list_of(labels, dict),
    )
    return Definition(number, _field(data, "name", str), ops, list(map(tuple, edges)), labels)


def _pattern(data: Any) -> Pattern:
    definition, instances = _definition(data), _field(data, "instances", list)
    _require(f"pattern {definition.id}", instances=all(_is_list_of(n, str) for n in instances))
    return Pattern(**vars(definition), instances=instances)


def _nested_pattern(data: Any) -> NestedPattern:
    definition, parts = _definition(data), _field(data, "parts", list)
    are_parts = all(_is_pair(part, int, int) or _is_pair(part, NoneType, int) for part in parts)
    _require(f"pattern {definition.id}", parts=are_parts)
    return NestedPattern(**vars(definition), parts=list(map(tuple, parts)))


def _patterns_of_blocks(document: Document, blocks: list[Block]) -> list[Pattern]:
    """Return a hierarchy's patterns: the file's definitions, with its blocks as instances."""
    instances = defaultdict(list)
    for block in blocks:
        instances[block.pattern].append(block.operators)
    return [
        Pattern(**vars(_definition(each)), instances=instances[number])
        for number, each in enumerate(_field(document, "patterns", list))
    ]


def _block(data: Any) -> Block:
    block = Block(**{key: _field(data, key, kind) for key, kind in _BLOCK_FIELDS.items()})
    _require(
        f"block {block.id}",
        operators=_is_list_of(block.operators, str),
        phase=block.phase in PHASES,
        evidence=block.evidence in EVIDENCE,
    )
    return block


def _with_id(document: Document, noun: str, number: int | None) -> Document:
    """Return the `"pattern"` or the `"block"` that has this id."""
    items = {_field(each, "id", int): each for each in _field(document, f"{noun}s", list)}
    if number not in items:
        known = f"ids run from {min(items)} to {max(items)}" if items else "it has none"
        raise OptionError(f"no {noun} {number}; {known}")
    return items[number]


def _field(mapping: Any, key: str, kind: Any) -> Any:
    """Return the value of a field, which must be of this kind. One that is absent is `None`."""
    value = mapping.get(key) if isinstance(mapping, dict) else None
    if not isinstance(value, kind) or isinstance(value, bool):
        raise _MalformedError(f'the field "{key}" is missing or has the wrong type')
    if isinstance(value, int) and abs(value) >= 2**63:
        raise _MalformedError(f'the field "{key}" is too large')
    return value


def _require(owner: str, **well_formed: bool) -> None:
    for key, holds in well_formed.items():
        if not holds:
            raise _MalformedError(f'the field "{key}" of {owner} is malformed')


def _is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and all(type(item) is kind for item in value)


def _is_pair(value: Any, first: type, items: type) -> bool:
    """Tell whether a value is a list of two: one of the type `first`, and a list of `items`."""
    is_two = isinstance(value, list) and len(value) == 2
    return is_two and type(value[0]) is first and _is_list_of(value[1], items)


def _is_edge(edge: Any) -> bool:
    if not isinstance(edge, list) or len(edge) != 4:
        return False
    return _is_list_of(edge if edge[3] is not None else edge[:3], int)
