import pytest

import graphmine
from graphmine import GraphmineError, GraphmineWarning
from graphmine.readers import limits
from tests.readers.samples import FIXTURES, LENET, anf_graph, anf_node, load_bytes, pb, record

pytestmark = pytest.mark.filterwarnings("error")
EVENTS = (FIXTURES / "lenet.summary_MS").read_bytes()
VERSION = EVENTS[:44]


def graph_record(size):
    return record(pb((2, 1), (4, anf_graph(anf_node(str(i), "Neg", ["x"]) for i in range(size)))))


def test_an_event_file_gives_the_graph_of_the_pb(tmp_path):
    assert record(VERSION[12:-4]) == VERSION  # MindSpore's checksums are ours
    assert load_bytes(tmp_path, EVENTS).sha256 == graphmine.load(LENET).sha256


@pytest.mark.parametrize(
    "tail", [graph_record(2)[:size] for size in (5, 12, 40, -1)] + [bytes(64)], ids=len
)
def test_a_last_record_cut_short_is_skipped(tmp_path, tail):
    with pytest.warns(GraphmineWarning, match="cut short"):
        assert len(load_bytes(tmp_path, EVENTS + tail)) == 76


def test_the_last_of_several_graphs_is_taken(tmp_path):
    with pytest.warns(GraphmineWarning, match="3 graphs; took the last"):
        assert len(load_bytes(tmp_path, EVENTS + graph_record(2) + graph_record(3))) == 3


def test_only_the_graph_counts_towards_the_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    assert len(load_bytes(tmp_path, VERSION + record(pb((5, bytes(2000)))) + graph_record(2))) == 2


def test_a_folder_gives_its_last_event_file_with_a_graph(tmp_path):
    with pytest.raises(GraphmineError, match="no event file in this folder"):
        graphmine.load(tmp_path)
    (tmp_path / "events.1_MS").write_bytes(EVENTS)
    (tmp_path / "events.3_MS").write_bytes(VERSION)
    (tmp_path / "events.3_lineage").write_bytes(VERSION + record(pb((4, pb((1, pb((1, "SGD"))))))))
    assert graphmine.load(tmp_path).name == "events.1_MS"
    (tmp_path / "events.2_MS").write_bytes(VERSION + graph_record(2))
    with pytest.warns(GraphmineWarning, match="took the last, events.2_MS"):
        assert len(graphmine.load(tmp_path)) == 2


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (VERSION, "holds no graph"),
        (EVENTS[:5000], r"holds no graph \(its last record is cut short"),
        (VERSION + b"\xff" + EVENTS[45:], "damaged at byte 44"),
    ],
    ids=["no graph", "cut", "damaged"],
)
def test_refusals(tmp_path, data, message):
    with pytest.raises(GraphmineError, match=message):
        load_bytes(tmp_path, data)
