"""A PyTorch module or `ExportedProgram` gives what its file gives."""

import copy
import traceback

import pytest

import graphmine

torch = pytest.importorskip("torch", reason="needs torch")


class Block(torch.nn.Module):
    def __init__(self, width):
        super().__init__()
        self.norm, self.fc = torch.nn.BatchNorm1d(width), torch.nn.Linear(width, width)

    def forward(self, x):
        return x + self.fc(self.norm(x)).relu()


class Net(torch.nn.Module):
    def __init__(self, width=32):
        super().__init__()
        self.layers = torch.nn.Sequential(*(Block(width) for _ in range(3)))
        self.turned = torch.nn.Parameter(torch.rand(width, width).T)
        self.register_buffer("table", torch.rand(width).bfloat16(), persistent=False)
        self.mask = torch.rand(width) > 0.5

    def forward(self, x, *, shift):
        return self.layers(x) @ self.turned * self.table * self.mask + shift


def read(net):
    return graphmine.from_torch(net, torch.ones(2, len(net.mask)), shift=torch.ones(1))


def test_a_module_and_its_program_give_the_graph_of_the_file(tmp_path):
    net, file = Net().eval(), tmp_path / "net.pt2"
    program = torch.export.export(net, (torch.ones(2, 32),), {"shift": torch.ones(1)})
    torch.export.save(program, file)
    for live in (read(net), program):
        change = graphmine.diff(live, file)
        assert (change.same, change.uncompared, change.a.sha256) == (True, {}, change.b.sha256)
    assert len(graphmine.find("aten.relu(aten.linear)", [program, read(net)])) == 6


def test_weights_are_compared_by_value():
    net = Net().eval()
    tuned = copy.deepcopy(net)
    tuned.turned.data[3, 5] += 1
    assert graphmine.diff(read(net), read(tuned)).tensors == [("turned", "turned")]


@pytest.mark.parametrize(
    "train", [lambda net: net.turned.detach()[3, 5].add_(1), lambda net: net.turned.data.mul_(2)]
)
def test_a_weight_that_was_changed_since_is_not_taken_for_the_old_one(train):
    net = Net().eval()
    before = read(net)
    train(net)
    with pytest.raises(graphmine.GraphmineError, match="'turned' has changed"):
        graphmine.diff(before, read(net))


def test_a_model_on_the_meta_device_is_nested_and_priced():
    width = 2**17  # 275 GB of weights
    with torch.device("meta"):
        net = Net(width).eval()
    graph = read(net)
    table = graphmine.costs(graph)
    assert table.parameters.sum() == sum(each.numel() for each in net.parameters())
    assert table.flops.sum() == 4 * 2 * 2 * width**2
    assert [block.name for block in graphmine.nest(graph).blocks].count("Block") == 3
    assert graphmine.diff(graph, graph).uncompared


def test_a_failed_export_is_one_error_with_the_cause(capfd):
    class Branching(torch.nn.Module):
        def forward(self, x):
            return x if x.sum() > 0 else -x

    with pytest.raises(graphmine.GraphmineError, match=r"^Branching: torch\.export failed") as got:
        graphmine.from_torch(Branching(), torch.ones(2))
    assert "data-dependent" in str(got.value)
    assert "\n" not in str(got.value)
    assert type(got.value.__cause__).__module__.startswith("torch")
    frames = traceback.extract_tb(got.value.__cause__.__traceback__)
    assert [frame.line for frame in frames] == ["return x if x.sum() > 0 else -x"]
    assert capfd.readouterr() == ("", "")


def test_other_things_are_refused_with_advice():
    with pytest.raises(graphmine.GraphmineError, match=r"use graphmine\.from_torch"):
        graphmine.mine(Net())
    with pytest.raises(graphmine.GraphmineError, match=r"expected a torch\.nn\.Module, not str"):
        graphmine.from_torch("net.pt2")
