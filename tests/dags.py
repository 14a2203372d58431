"""Small graphs for tests."""

import random

import networkx as nx


def parse(text, ports=True):
    """Build a DAG from lines like `name = Op(a, b) @scope`. An unknown input is a parameter."""
    dag = nx.MultiDiGraph()
    for line in text.replace(";", "\n").strip().splitlines():
        statement, _, scope = line.partition("@")
        name, _, call = (part.strip() for part in statement.partition("="))
        op, _, inputs = call.rstrip(")").partition("(")
        dag.add_node(name, op=op, scope=scope.strip())
        for port, source in enumerate(inputs.replace(",", " ").split()):
            if source not in dag:
                dag.add_node(source, kind="parameter")
            dag.add_edge(source, name, port=port if ports else None)
    return dag


def repeat(block, count, ports=True):
    """Build a DAG from `count` copies of `block`, in which {i} is the copy and {p} the last one."""
    return parse("\n".join(block.format(i=i + 1, p=i) for i in range(count)), ports)


def random_dag(seed):
    """Return a DAG with few labels, and at random: no ports, outputs, order edges, functions."""
    draw = random.Random(seed)
    size, types, reach = draw.randint(2, 120), "ABC"[: draw.randint(1, 3)], draw.choice([2, 5, 40])
    ports, exotic = draw.random() < 0.7, draw.random() < 0.5
    dag = nx.MultiDiGraph()
    for node in range(size):
        dag.add_node(node, op=draw.choice(types), scope=f"net/{node // 30}/{draw.randrange(2)}")
        if exotic:
            dag.nodes[node].update(
                attrs={"k": draw.random() < 0.1},
                minable=draw.random() > 0.05,
                function="body" if node > 80 else None,
            )
        for port in range(draw.choice([0, 1, 1, 1, 1, 2, 2, 3]) if node else 0):
            output = int(exotic and draw.random() < 0.1)
            source = draw.randrange(max(node - reach, 0), node)
            dag.add_edge(source, node, port=port if ports else None, output=output)
        if exotic and node and draw.random() < 0.3:
            dag.add_edge(draw.randrange(max(node - 8, 0), node), node, order_only=True)
    return dag


def shuffled(dag, seed, rename=False):
    """Return the same graph with its nodes and edges in another order."""
    draw = random.Random(seed)
    nodes, edges = list(dag.nodes(data=True)), list(dag.edges(data=True))
    draw.shuffle(nodes)
    draw.shuffle(edges)
    other = nx.MultiDiGraph(name=dag.name)
    other.add_nodes_from(nodes)
    other.add_edges_from(edges)
    return nx.convert_node_labels_to_integers(other) if rename else other
