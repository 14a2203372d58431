import gzip
import json
import os
import pickle
import subprocess
import sys
import threading

import pytest

import graphmine
from graphmine import GraphmineError
from graphmine.ir.builder import Builder
from graphmine.readers import discover, registry
from graphmine.readers.reader import Reader
from tests.readers.samples import FIXTURES, LENET, ROOT, load_bytes, pb, record

TF_GRAPH = pb((1, [pb((1, "x"), (2, "Placeholder")), pb((1, "y"), (2, "Relu"), (3, "x"))]))
TF_META = pb(
    (
        1,
        pb((2, pb((1, pb((1, "Relu")))))),
    ),
    (2, TF_GRAPH),
)
FOREIGN = {
    "the file is empty": b"",
    "TensorFlow GraphDef": TF_GRAPH + pb((4, pb((1, 27)))),
    "TensorFlow MetaGraph": TF_META,
    "TensorFlow SavedModel": pb((1, 1), (2, TF_META)),
    "TensorBoard": record(pb((3, "brain.Event:2"))) + record(pb((4, TF_GRAPH))),
    "MindSpore checkpoint": (FIXTURES / "dense.ckpt").read_bytes(),
    "encrypted by MindSpore": (FIXTURES / "encrypted.mindir").read_bytes(),
    "safetensors checkpoint": (2).to_bytes(8, "little") + b"{}",
    "failed MindSpore compilation": b"# ===\n# The last analyze fail log\n\n# IR entry: @f\n",
    "partial graph": b"# [No.1] f.0\nfuncgraph fg_0() {\n#------------------------> 0\n",
    ".dat form": b"# [No.1] f.0\nfuncgraph fg_0() {\n",
    "actor set": b"\n\n[Data prepare actor:1]\n",
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\r\noid sha256:00\r\n",
    "web page": b"<!DOCTYPE html><html><body><graphml ></body></html>",
    "not GraphML": b"<?xml version='1.0'?><svg/>",
    "graphmine result": json.dumps({"format": "graphmine-result"}, indent=1).encode(),
    "compressed": gzip.compress(LENET.read_bytes(), mtime=0),
    "pickle": pickle.dumps([1]),
    "not a graph": bytes(100),
}


def python(code, **environment):
    options = {"cwd": ROOT, "env": os.environ | environment, "text": True}
    return subprocess.check_output([sys.executable, "-c", code], **options).strip()


@pytest.mark.parametrize("what", FOREIGN)
def test_a_foreign_file_is_named_in_one_line(tmp_path, what):
    with pytest.raises(GraphmineError) as caught:
        load_bytes(tmp_path, FOREIGN[what], "model.pb")
    path, _, cause = str(caught.value).rpartition("model.pb: ")
    assert path.startswith(str(tmp_path)) and what in cause and "\n" not in cause


def test_paths_that_cannot_be_read(tmp_path):
    with pytest.raises(GraphmineError, match=r"absent\.pb: cannot read: no such file"):
        graphmine.load(tmp_path / "absent.pb")
    for path in ("", "a\0b", None, 3):
        with pytest.raises(GraphmineError, match="path"):
            graphmine.load(path)


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
@pytest.mark.parametrize("source", [ROOT / "graphs/resnet50.pb", FIXTURES / "lenet.summary_MS"])
def test_a_pipe(tmp_path, source):
    os.mkfifo(tmp_path / "pipe")
    writer = threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[source.read_bytes()])
    writer.start()
    assert graphmine.load(tmp_path / "pipe").sha256 == graphmine.load(source).sha256
    writer.join()


def test_mindspore_files_need_no_heavy_package_and_missing_extras_are_named(tmp_path):
    (tmp_path / "net").write_bytes(pb((1, 8), (7, pb((1, pb((4, "Relu")))))))
    code = f"""
import sys
sys.modules.update(dict.fromkeys(["numba", "networkx", "pandas", "onnx", "mindspore"]))
import graphmine
from graphmine import from_mindspore
for name in ("blocks.pb", "blocks.mindir", "lenet.summary_MS"):
    print(len(graphmine.load("tests/fixtures/" + name)))
for attempt in (graphmine.load, from_mindspore):
    try:
        attempt({str(tmp_path / "net")!r})
    except graphmine.GraphmineError as error:
        print(str(error).split(": ")[-1])
"""
    extra = 'pip install onnx onnx-ir onnx-shape-inference, or ".[onnx]" in a clone'
    expected = ["35", "35", "76", extra, "pip install mindspore"]
    assert python(code).splitlines() == expected


@pytest.mark.parametrize("compiled", [True, False])
def test_a_process_with_pure_python_protobuf_reads_the_same(compiled):
    code = f"""
import gc, sys
from google.protobuf.internal import api_implementation
if not {compiled}:
    sys.modules["google._upb"] = None
import graphmine
from graphmine.readers.protobuf.schema import message
print(type(message("anf_ir", "Model")).__module__.startswith("google._upb"))
gc.collect()
for name in ("blocks.pb", "blocks.mindir"):
    print(graphmine.load("tests/fixtures/" + name).sha256)
print(api_implementation.Type())
"""
    digests = [graphmine.load(FIXTURES / name).sha256 for name in ("blocks.pb", "blocks.mindir")]
    found = python(code, PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION="python")
    assert found.split() == [str(compiled), *digests, "python"]


def test_the_bindings_match_the_schemas(tmp_path):
    pytest.importorskip("grpc_tools", reason="needs grpcio-tools, from the dev extra")
    subprocess.run([sys.executable, ROOT / "proto" / "generate.py", tmp_path], check=True)
    shipped = ROOT / "graphmine" / "readers" / "protobuf" / "schemas"
    fresh = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    assert fresh == {file.name: file.read_bytes() for file in shipped.iterdir()}


def test_a_new_format_needs_only_a_reader_in_the_registry(tmp_path, monkeypatch):
    def read(source):
        builder = Builder()
        for op in source.content().decode().split()[1:]:
            builder.add("", op)
        return builder.finish()

    reader = Reader("lists", (".ops",), lambda head: head.startswith(b"#ops"), read, is_text=True)
    monkeypatch.setattr(registry, "READERS", (*registry.READERS, reader))
    assert len(load_bytes(tmp_path, b"#ops\r\nAdd\r\nMul\r\n", "net")) == 2
    (tmp_path / "empty.OPS").touch()
    assert [file.name for file in discover.find_graphs([tmp_path]).files] == ["empty.OPS", "net"]
