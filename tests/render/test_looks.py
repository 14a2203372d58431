"""What the page shows: costs, source lines, sizes of text, colours, and saved pictures."""

import json
import random
import re
import struct
import warnings
from itertools import combinations
from xml.etree import ElementTree

import pytest

import graphmine
from graphmine import nest
from graphmine.analyses.costs.api import ledger_of
from graphmine.cli.main import main
from graphmine.ir.frames import Origins, short_path
from graphmine.model.graph import model_of
from graphmine.render.costs import figures, format_figure, format_share
from graphmine.render.screens.folding import fold_hierarchy
from tests.dags import GRAPHS, Net
from tests.render.browsing import box, counter, expect, find, press
from tests.render.models import odd_graph, odd_layers

FIXTURES = GRAPHS.parent / "tests" / "fixtures"


def write_profile(path, graph, extra=()):
    """Write a profile of onnxruntime's in which every third operator takes some time."""
    kinds = graph.to_networkx().nodes(data="kind")
    names = [name for name, kind in kinds if kind == "operator"][::3] + list(extra)
    events = [
        {"cat": "Node", "name": f"{name}_kernel_time", "dur": 7 * (index + 2) ** 0.7, "args": {}}
        for index, name in enumerate(names)
    ]
    path.write_text(json.dumps([*events, {"cat": "Session", "name": "model_run", "dur": 1}]))
    return path


@pytest.mark.filterwarnings("ignore::graphmine.errors.GraphmineWarning")
@pytest.mark.parametrize("name", ["lazy.mindir", "ctrl.mindir", "pt2/control.pt2", "pp_r0.pb"])
def test_the_page_totals_costs_as_the_ledger_does(visit, tmp_path, name):
    graph = graphmine.load(FIXTURES / name)
    ledger = ledger_of(graph, write_profile(tmp_path / "time.json", graph, ["unknown"]))
    page, draw = visit(fold_hierarchy(nest(graph), ledger)), random.Random(0)
    names = page.evaluate("nodes.leaf.slice(0, nodes.operators).map((_, op) => nameOf(op))")
    spans = [sorted(draw.sample(range(len(names) + 1), 4)) for _ in range(60)]
    shown = page.evaluate(
        """(spans) => spans.map((ranges) => Object.fromEntries(Object.entries(costOf(ranges)).map(
          ([column, cost]) => [column, [formatCost(cost, column),
            formatShare(cost, costOf([0, nodes.operators])[column])]])))""",
        spans,
    )
    whole = figures(ledger.whole)
    for (a, b, c, d), texts in zip(spans, shown, strict=True):
        total = figures(ledger.named(names[a:b] + names[c:d]))
        assert texts == {
            column: [format_figure(cost, column), format_share(cost, whole[column])]
            for column, cost in total.items()
        }


def sum_of_shares(page):
    shares = page.locator(".tag.share").all_text_contents()
    return sum(int(each.strip(">%")) for each in shares if each != "<1%")


def test_time_is_shown_sorted_and_shaded(page, tmp_path):
    model = FIXTURES / "onnx" / "yolov3.ts.onnx"
    profile = write_profile(tmp_path / "time.json", graphmine.load(model))
    assert (
        main(["view", str(model), "--profile", str(profile), "-o", str(tmp_path / "a.html")]) == 0
    )
    page.goto((tmp_path / "a.html").as_uri())
    expect(box(page, "×8")).to_contain_text(" ms")
    expect(page.locator("#patterns th")).to_have_text(
        ["name", "count", "ops", "params", "FLOPs", "bytes", "time"]
    )
    page.click("#patterns th:has-text('time')")
    cells = [each.split() for each in page.locator("#patterns td:last-child").all_inner_texts()]
    times = [float(cell[0]) * (1000 if cell[-1] == "ms" else 1) for cell in cells]
    assert times == sorted(times, reverse=True) != sorted(times)
    page.select_option("#shade", "seconds")
    assert sum_of_shares(page) == pytest.approx(100, abs=8)
    box(page, "×8").click()
    assert sum_of_shares(page) == pytest.approx(100, abs=2)
    assert page.locator(".box.shaded").count() == page.locator(".box:not(.stub)").count() > 0


def test_a_stack_shows_how_a_cost_is_spread_and_opens_at_its_costliest_copy(visit, tmp_path):
    graph = odd_layers(odd=())
    acts = [name for name, op in graph.to_networkx().nodes(data="op") if op == "act"]
    times = [2, 4, 6, 79, 8, 1]
    events = [
        {"cat": "Node", "name": f"{name}_kernel_time", "dur": time, "args": {}}
        for name, time in zip(acts, times, strict=True)
    ]
    profile = tmp_path / "time.json"
    profile.write_text(json.dumps([*events, {"cat": "Session", "name": "model_run", "dur": 1}]))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", graphmine.GraphmineWarning)  # of unknown FLOPs
        page = visit(fold_hierarchy(nest(graph), ledger_of(graph, profile)))
    page.select_option("#shade", "seconds")
    expect(page.locator(".tag.costliest")).to_have_text("layers.3: 79%")
    expect(page.locator(".bar title")).to_have_text(
        [f"layers.{layer}: {time}%" for layer, time in enumerate(times)]
    )
    heights = [float(bar.get_attribute("height")) for bar in page.locator(".bar rect + rect").all()]
    assert heights[3] / heights[4] == pytest.approx(79 / 8)
    box(page, "×6").locator(".title").first.click()
    assert counter(page) == "instance 3 of 0–5"
    page.go_back()
    page.locator(".bar").nth(1).click()
    assert counter(page) == "instance 1 of 0–5"


def test_the_list_gives_stages_and_the_optimizer_their_parameters(visit, nested):
    for name, modules in (("resnet50", ["layer2", "layer3"]), ("bert_pretrain", ["optimizer"])):
        hierarchy = nested(name)
        page, ledger = visit(hierarchy), ledger_of(hierarchy.graph)
        for block in hierarchy.blocks:
            if block.module in modules and block.phase != "backward":
                title = block.module if block.name == "SequentialCell" else block.name
                row = page.locator("#patterns tr", has_text=f"{title} {block.phase}")
                parameters = ledger.named(block.operators).parameters
                assert parameters.value > 0
                expect(row.locator("td").nth(3)).to_have_text(
                    format_figure(parameters, "parameters")
                )
                modules.remove(block.module)
        assert not modules


def test_boxes_show_the_costs_of_the_copy_that_is_open(visit, nested):
    hierarchy = nested("resnet50", forward=True)
    page, ledger = visit(hierarchy), ledger_of(hierarchy.graph)
    stage = next(block for block in hierarchy.blocks if block.module == "layer3")
    total = ledger.named(stage.operators)
    expect(box(page, "×6")).to_contain_text(format_figure(total.parameters, "parameters"))
    for module in ("layer1.1", "layer4.2"):
        find(page, f"{module} Conv2D")
        name = page.locator("#details dd").first.text_content()
        expected = format_figure(ledger.named([name]).parameters, "parameters")
        expect(page.locator(".box.selected")).to_contain_text(f"{expected} params")


def test_an_operator_shows_its_source_line(visit):
    graph = graphmine.load(FIXTURES / "blocks.ir")
    page = visit(nest(graph))
    find(page, "ReLU")
    source = page.locator("#details dt:text('source') + dd")
    expect(source).to_contain_text(".py:")
    assert source.locator("code").text_content() in (FIXTURES / "blocks.ir").read_text("utf-8")


def test_every_source_frame_is_shown_and_can_be_searched(visit):
    hierarchy = nest(FIXTURES / "blocks.ir")
    page, store = visit(hierarchy), model_of(hierarchy.graph).store
    origins = Origins(store)
    node = max(store.operators.tolist(), key=lambda each: len(origins.of(each)))
    frames = origins.of(node)[::-1]
    assert len(frames) > 1
    find(page, store.names[node])
    expect(page.locator("#details .frame code")).to_have_text([each.code for each in frames])
    for frame in (frames[0], frames[-1]):
        place = f"{short_path(frame.file)}:{frame.line}"
        ops = [
            op
            for op in store.operators.tolist()
            if any(each[:2] == frame[:2] for each in origins.of(op))
        ]
        page.fill("#search", place)
        expect(page.locator("#matches p")).to_have_text(re.compile(f"^{len(ops)} operator"))
        expect(page.locator("#matches button").first).to_contain_text(frame.code)


def test_a_shape_that_its_box_cuts_off_is_whole_in_its_tip_and_its_panel(visit):
    net, sizes = Net(), ("a_long_name_for_the_batch", "past_length + sequence_length", 64)
    name = net("b", net("a"))
    net.dag.nodes[name]["outputs"] = [("float32", sizes), ("int64", (7,))]
    page, whole = visit(nest(net.dag)), f"float32[{','.join(map(str, sizes))}]"
    expect(page.locator(".shape")).to_contain_text("…")
    assert box(page, "float32").locator("title").text_content() == f"{name}\n{whole}\nint64[7]"
    box(page, "float32").click()
    expect(page.locator("#details dt:text('shape') + dd div")).to_have_text([whole, "int64[7]"])


@pytest.mark.parametrize("name", ["bert_finetune", "mobilenetv2"])
def test_a_page_opens_on_the_forward_phase_with_text_of_ten_pixels(visit, nested, name):
    page = visit(nested(name))
    sizes = page.evaluate("""() => [...document.querySelectorAll("body *")].map((each) => {
      const scale = each.matches("text, tspan") ? each.getScreenCTM().a : 1;
      return parseFloat(getComputedStyle(each).fontSize) * scale;
    })""")
    assert min(sizes) >= 10
    expect(page.locator(".lane text", has_text="forward")).to_be_in_viewport()
    expect(page.locator(".box.pattern, .box.module").first).to_be_in_viewport(ratio=1)


def test_a_crowded_first_screen_keeps_its_text_readable(page, visit, nested):
    page.set_viewport_size({"width": 1024, "height": 640})
    visit(nested("resnet50")).select_option("#shade", "flops")
    assert page.evaluate("camera.scale") < 0.7
    sizes = page.evaluate("""() => [...document.querySelectorAll("#picture :is(text, tspan)")].map(
      (each) => parseFloat(getComputedStyle(each).fontSize) * each.getScreenCTM().a)""")
    assert min(sizes) >= 9.99
    faults = page.evaluate("""() => [...document.querySelectorAll(".box")].filter((box) => {
      const face = box.querySelector(".face").getBBox();
      const lines = [...box.querySelectorAll(":scope > text")].map((each) => each.getBBox());
      return !lines.length || lines.some(({ y, width, height }) =>
        width > face.width || y < face.y - 1 || y + height > face.y + face.height + 1);
    }).map((box) => box.textContent)""")
    assert faults == []
    lines = page.locator(".box > text")
    few = lines.all_text_contents()
    with page.expect_download() as download:
        page.click("#save-svg")
    assert lines.all_text_contents() == few
    page.locator("#canvas").focus()
    press(page, "+ +")
    every = lines.all_text_contents()
    saved = ElementTree.parse(download.value.path()).findall(".//*[@data-box]/{*}text")
    assert len(few) < len(every) and ["".join(each.itertext()) for each in saved] == every


def test_nothing_overlaps_in_a_small_window(bert):
    bert.set_viewport_size({"width": 1024, "height": 700})
    find(bert, "layers.3 softmax")
    panels = "#top, #breadcrumb, #stepper, #notes, #canvas, #tools > *, #details, #list"
    rects = [each.bounding_box() for each in bert.locator(panels).all()]
    for one in rects:
        assert one["x"] + one["width"] <= 1024 and one["y"] + one["height"] <= 700
    for one, other in combinations(rects, 2):
        assert any(
            a[start] + a[length] <= b[start] + 0.5
            for a, b in ((one, other), (other, one))
            for start, length in (("x", "width"), ("y", "height"))
        )
    spilling = bert.evaluate("""() => [
      ...[...document.querySelectorAll("#patterns td")].filter(
        (cell) => cell.scrollWidth > cell.clientWidth),
      ...[...document.querySelectorAll(".box > text")].filter(
        (text) => text.getBBox().width > text.parentNode.querySelector(".face").getBBox().width),
    ].map((each) => each.textContent)""")
    assert spilling == []


def test_no_line_is_wider_than_its_box_in_any_font(bert):
    bert.add_style_tag(content=".gm text { letter-spacing: 3px }")
    box(bert, "BertEncoderCell").click()
    spare = bert.evaluate("""() => [...document.querySelectorAll(".box > text")].map(
      (text) => text.parentNode.querySelector(".face").getBBox().width - text.getBBox().width)""")
    assert 0 <= min(spare) < 10


def test_a_weight_goes_by_its_own_name(visit, nested):
    page = visit(nested("bert_pretrain"))
    expect(page.locator(".box.weight > title")).to_have_text(re.compile("^learning_rate\n"))
    box(page, "×398").click()
    expect(page.locator(".box.stub text")).to_have_text("learning_rate")
    page = visit(nest(FIXTURES / "ctrl.mindir"))
    names = page.evaluate("nodes.weights.map(shortName)")
    assert len(names) > 4 and all(name.endswith(("weight", "bias")) for name in names[:4])
    assert not any("construct" in name for name in names)


def test_the_page_follows_the_dark_theme(bert):
    def lightness(selector, style):
        colour = bert.locator(selector).first.evaluate(f"(each) => getComputedStyle(each).{style}")
        return sum(map(int, colour.removeprefix("rgb(").removesuffix(")").split(","))) / 3

    for scheme, sign in (("light", 1), ("dark", -1)):
        bert.emulate_media(color_scheme=scheme)
        assert sign * (lightness("body", "backgroundColor") - lightness("h1", "color")) > 150
        assert sign * (lightness(".pattern .face", "fill") - lightness(".title", "fill")) > 150


def test_a_saved_picture_says_what_it_shows_and_has_a_name_of_its_own(bert):
    names = set()
    for index, phase in enumerate(["forward", "backward"]):
        box(bert, "BertEncoderCell", index).click()
        bert.select_option("#shade", "flops")
        with bert.expect_download() as download:
            bert.click("#save-svg")
        svg = ElementTree.parse(download.value.path())
        title, facts = (each.text for each in svg.iter() if "heading" in each.get("class", ""))
        assert title == "BertEncoderCell bert.bert_encoder.layers.0"
        assert re.fullmatch(rf"bert_finetune.pb · {phase} · \d+ operators · shaded by FLOPs", facts)
        names.add(download.value.suggested_filename)
        press(bert, "Escape Escape")
    stem = "bert_finetune-BertEncoderCell-bert.bert_encoder.layers.0"
    assert names == {f"{stem}-forward.svg", f"{stem}-backward.svg"}
    every = bert.evaluate("""() => {
      const below = (outer) => [outer, ...outer.screen.boxes.flatMap((box, index) => {
        return (box.opens || []).flatMap((_, copy) => below(enter(outer, index, copy)));
      })];
      return below(firstLevel()).map((each) => ((level = each), fileName()));
    }""")
    assert len(set(every)) == len(every) > 100


def test_a_screen_is_saved_as_svg_and_png(visit):
    page = visit(nest(odd_graph()))
    page.locator(".box.pattern").first.focus()
    press(page, "Enter")
    saved = {}
    for suffix in ("svg", "png"):
        with page.expect_download() as download:
            page.click(f"#save-{suffix}")
        assert download.value.suggested_filename.endswith(f".{suffix}")
        saved[suffix] = download.value.path().read_bytes()
    svg = ElementTree.fromstring(saved["svg"])
    assert len(svg.findall(".//*[@data-box]")) == page.locator(".box").count()
    assert saved["png"].startswith(b"\x89PNG")
    size = struct.unpack(">II", saved["png"][16:24])
    assert size == (2 * int(svg.get("width")), 2 * int(svg.get("height")))
