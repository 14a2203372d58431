"""Graphs to draw, and the data inside a page."""

import base64
import json
import re
import zlib

import networkx as nx

from graphmine import Graph
from tests.dags import Net

ODD_NAMES = [
    "</script><img src=x onerror=\"document.title='broken'\">",
    'a "quoted" {brace} \\N \\',
    "<!--<script> &amp; {{data}} 'it' ]]>",
    "line\nbreak \x00 \ud800 卷积",
]


def odd_graph():
    """Return a graph in which every name, type, scope and attribute needs escaping."""
    dag = nx.MultiDiGraph(name=ODD_NAMES[0])
    dag.add_node(ODD_NAMES[1], kind="parameter")
    last = ODD_NAMES[1]
    for index, text in enumerate(ODD_NAMES * 3 + ODD_NAMES[:1]):
        name, scope = f"{text}{index}", f"top/{index // 4}-{ODD_NAMES[2]}"
        dag.add_node(name, op=text, scope=scope, attrs={text: text}, outputs=[(text, (text, 2))])
        dag.add_edge(last, name, port=0)
        last = name
    return Graph.from_networkx(dag)


def odd_layers(count=6, odd=(4,)):
    """Return named layers in a row, of which some have one operator more."""
    net = Net()
    x = net("in", scope="net")
    for layer in range(count):
        for op in f"lin norm lin act drop lin scale {'roll' * (layer in odd)} norm".split():
            x = net(op.replace("lin", "MatMul"), x, scope=f"net/layers.{layer}")
    net("out", x, scope="net")
    return Graph.from_networkx(net.dag)


def page_data(html):
    packed = re.search(r'id="data" type="text/plain">(.*?)</script>', html)[1]
    data = json.loads(zlib.decompress(base64.b64decode(packed)))
    for screen in data["screens"]:
        screen["boxes"] = [data["boxes"][number] for number in screen["shown"]]
    return data
