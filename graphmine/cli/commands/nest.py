"""Print the blocks that a model was written in, as a tree."""

import argparse
import sys

from graphmine.cli import arguments
from graphmine.collector import without_collections
from graphmine.files import check_suffix, write_atomically
from graphmine.render.terminal.output import print_lines


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_graph(parser)
    parser.add_argument(
        "--depth",
        type=arguments.rows,
        default=0,
        metavar="N|all",
        help="levels to print (default: the largest blocks, as far as they fit a screen)",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=arguments.output_file,
        metavar="FILE",
        help="store all blocks, as JSON",
    )
    arguments.add_isomorphism(parser)
    arguments.add_scope_boundary(parser)
    arguments.add_scope_depth(parser)
    arguments.add_costs(parser, on_request=False)
    arguments.add_selection(parser)


@without_collections()
def execute(args: argparse.Namespace) -> int:
    depth = sys.maxsize if args.depth is None else args.depth or None  # `all`; N; a screen
    if args.output is not None:
        arguments.check_output(args.output, args.graph, args.profile)
        check_suffix(args.output, ".json")
    graph = arguments.load_selected(args.graph, args)
    ledger = arguments.ledger_for(graph, args)

    from graphmine.analyses.nest.advice import advise_lazy_inline
    from graphmine.api.nest import nest
    from graphmine.patterns.writing import hierarchy_to_json
    from graphmine.render.terminal.nest import advice_lines, tree_lines

    hierarchy = nest(
        graph,
        isomorphism=args.isomorphism,
        scope_boundary=args.scope_boundary,
        scope_depth=args.scope_depth,
    )
    if args.output is not None:
        write_atomically(args.output, hierarchy_to_json(hierarchy))
    print_lines(*tree_lines(hierarchy, depth, ledger))
    if advice := advise_lazy_inline(graph):
        print_lines("", *advice_lines(advice))
    return 0
