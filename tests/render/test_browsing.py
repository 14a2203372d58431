"""Getting around the page with the mouse: opening, stepping, searching and going back."""

import re

import pytest

import graphmine
from graphmine import nest
from graphmine.model.graph import model_of
from graphmine.render.page.document import Entry, Mark, Marks
from graphmine.render.screens.folding import fold_hierarchy, fold_result
from tests.dags import GRAPHS, Net
from tests.render.browsing import box, counter, expect, find, press
from tests.render.models import ODD_NAMES, odd_graph, odd_layers

FIXTURES = GRAPHS.parent / "tests" / "fixtures"


def test_descend_step_and_go_back(bert):
    crumbs = bert.locator("#breadcrumb button")
    expect(bert.locator("#metrics")).to_contain_text("1,985")
    box(bert, "BertEncoderCell").click()
    bert.click("#next")
    assert counter(bert) == "instance 1 of 0–11"
    expect(crumbs.last).to_contain_text("layers.1")
    box(bert, "BertOutput").click()
    expect(crumbs).to_have_count(3)
    inner = crumbs.last.text_content()
    assert inner.startswith("BertOutput") and "layers.1." in inner
    bert.reload()
    expect(crumbs.last).to_have_text(inner)
    bert.go_back()
    expect(crumbs).to_have_count(2)
    bert.go_back()
    expect(crumbs.last).to_contain_text("layers.0")
    bert.go_back()
    expect(crumbs).to_have_count(1)
    bert.go_forward()
    expect(crumbs).to_have_count(2)
    press(bert, "ArrowLeft")
    assert counter(bert) == "instance 11 of 0–11"
    crumbs.first.click()
    expect(box(bert, "×12")).to_be_visible()


@pytest.mark.parametrize("lane", [0, 1], ids=["forward", "backward"])
def test_one_counter_runs_in_the_models_order_and_can_be_typed(bert, lane):
    box(bert, "BertEncoderCell", lane).click()
    assert counter(bert) == "instance 0 of 0–11"
    expect(bert.locator("#breadcrumb")).to_contain_text("layers.0")
    for typed, number in (("7", 7), ("99", 11)):
        bert.click("#step-number")
        bert.keyboard.type(typed)
        press(bert, "Enter Escape")
        assert counter(bert) == f"instance {number} of 0–11"
        expect(bert.locator("#breadcrumb")).to_contain_text(f"layers.{number}")


def test_search_leads_to_the_operator(bert, real):
    dag = real("bert_finetune").to_networkx()
    name = next(n for n, op in dag.nodes(data="op") if op == "Softmax")
    find(bert, name)
    expect(bert.locator(".box.selected .title")).to_contain_text("Softmax")
    expect(bert.locator(".box.selected")).to_be_in_viewport()
    facts = bert.locator("#details dl").first.locator("dd")
    assert facts.all_text_contents()[:3] == [name, dag.nodes[name]["scope"], "float32[2,2,8,8]"]
    bert.locator("#details h2 + dl .link").first.click()
    (source,) = (each for each in dag.pred[name] if dag.nodes[each]["kind"] == "operator")
    expect(facts.first).to_have_text(source)
    bert.fill("#search", "gelugrad")
    expect(bert.locator("#matches p")).to_have_text("12 operators")
    bert.fill("#search", "no such thing")
    expect(bert.locator("#matches p")).to_have_text("Nothing found")


def test_search_finds_modules_and_weights_and_says_in_which_layer(bert, real):
    first = bert.locator("#matches button").first
    bert.fill("#search", "layers.7 softmax")
    expect(first).to_contain_text("in BertEncoderCell bert.bert_encoder.layers.7")
    find(bert, "BertEncoderCell bert.bert_encoder.layers.10")
    assert counter(bert) == "instance 10 of 0–11"
    find(bert, "layers.0–11")
    assert counter(bert) == "instance 0 of 0–11"
    kinds = real("bert_finetune").to_networkx().nodes(data="kind")
    weight = min(name for name, kind in kinds if kind == "parameter" and name.startswith("bert."))
    bert.fill("#search", weight)
    expect(first).to_contain_text(f"{weight} parameter · in BertEncoderCell")
    first.click()
    expect(bert.locator("#details header span")).to_have_text(weight)
    assert weight.endswith(bert.locator(".box.weight.selected .text").text_content())


def test_back_retraces_every_link(bert):
    find(bert, "layers.7 softmax")
    name, trail = bert.locator("#details dd").first, []
    for _ in range(12):
        trail.append(name.text_content())
        bert.locator("#details h2:text('Inputs') + dl .link").first.click()
    assert len(set(trail)) == 12
    for earlier in reversed(trail):
        bert.go_back()
        expect(name).to_have_text(earlier)


def test_rows_sort_and_highlight(bert):
    def column(number):
        cells = bert.locator(f"#patterns td:nth-child({number})").all_inner_texts()
        return [int(cell.replace(",", "")) for cell in cells]

    assert column(3) == sorted(column(3), reverse=True) != sorted(column(3))
    for is_descending in (True, False):
        bert.click("#patterns th:has-text('count')")
        assert column(2) == sorted(column(2), reverse=is_descending)
    bert.click("#patterns tr:has-text('BertOutput forward')")
    expect(bert.locator(".box.marked")).to_have_count(1)
    bert.click(".box.marked")
    expect(bert.locator(".box.marked .title").last).to_contain_text("BertOutput")
    bert.click("#next")
    assert counter(bert) == "instance 0 of 0–23"


def test_the_metrics_say_which_rows_they_count(bert):
    counted = int(bert.locator("#metrics dt:text('patterns') + dd").text_content())
    expect(bert.locator("#metrics-title")).to_have_text(
        f"Metrics of the {counted} patterns marked ∗"
    )
    expect(bert.locator("tr:has-text('BertEncoderCell forward')")).to_contain_text("∗")
    expect(bert.locator("tr:has-text('BertOutput forward')")).not_to_contain_text("∗")


def test_pan_zoom_and_fit(bert):
    bert.click("#fit")
    target = box(bert, "BertEncoderCell").locator("rect").first
    fitted = target.bounding_box()
    x, y = fitted["x"] + 30, fitted["y"] + 30
    bert.mouse.move(x, y)
    bert.mouse.down()
    bert.mouse.move(x + 100, y + 50, steps=2)
    bert.mouse.up()
    assert target.bounding_box()["x"] == pytest.approx(fitted["x"] + 100, abs=2)
    bert.click("#zoom-in")
    assert target.bounding_box()["width"] > 1.2 * fitted["width"]
    bert.click("#fit")
    assert target.bounding_box() == pytest.approx(fitted, abs=2)


def test_each_instance_shows_its_own_shapes_and_attributes(visit, nested):
    page = visit(nested("resnet50", forward=True))
    box(page, "×4").click()
    page.click("#next")
    box(page, "Conv2D").click()
    expect(page.locator("#details")).to_contain_text("kernel_size")
    expect(page.locator("#details")).to_contain_text("parameter layer2.1.")
    first = page.locator(".selected .shape").text_content()
    page.fill("#step-number", "15")
    press(page, "Enter")
    last = page.locator(".selected .shape").text_content()
    assert first != last
    for fact in last.split(" · "):
        expect(page.locator("#details")).to_contain_text(fact)
    page.locator(".box.stub").first.click()
    expect(page.locator(".box.selected .title")).to_contain_text("ReLU")


def test_a_stack_leads_to_its_odd_member(visit):
    page = visit(nest(odd_layers()))
    expect(page.locator(".pip")).to_have_count(6)
    corner = page.locator(".pip.odd").bounding_box()
    page.mouse.click(corner["x"] + corner["width"] / 2, corner["y"] + corner["height"] / 2)
    assert counter(page) == "member 4 of 0–5"
    expect(page.locator("#notes")).to_contain_text("Differs from its family: +1 roll")
    press(page, "ArrowLeft")
    expect(box(page, "roll")).to_have_count(0)
    page.click("#notes p:has-text('Odd members') .link")
    expect(box(page, "roll")).to_be_visible()


def test_members_of_a_family_give_their_number_in_their_pattern_as_show_does(visit, nested):
    hierarchy = nested("resnet50", forward=True)
    page = visit(hierarchy)
    box(page, "×4").click()
    for number in range(3, 9):
        assert counter(page) == f"member {number} of 0–15"
        note = page.text_content("#step-scope")
        block, pattern, instance = map(int, re.findall(r"\d+", note)[:3])
        assert hierarchy.patterns[pattern].instances[instance] == hierarchy.blocks[block].operators
        press(page, "ArrowRight")


def test_a_body_links_to_all_of_many_callers(visit):
    net = Net()
    x = net("in")
    for _ in range(30):
        x = net("Call", x, callee="body")
    net("b", net("a", function="body"), function="body")
    page = visit(nest(net.dag))
    find(page, "body")
    page.click("#notes .link:text('and 18 more')")
    links = page.locator("#notes .link")
    expect(links).to_have_count(30)
    expect(links.nth(12)).to_be_focused()
    press(page, "Enter")
    assert counter(page) == "operator 12 of 0–29"


def test_every_operator_and_part_can_be_reached(visit, nested):
    lost = visit(nested("mobilenetv2")).evaluate("""() => [
      ...nodes.leaf.filter((_, op) => {
        if (op % 29 || !isOperator(op)) return false;
        goToNode(op);
        const text = document.querySelector(".selected")?.textContent;
        const name = nameOf(weightIn(op) ?? op);
        return !text?.includes(name) && !text?.includes(`${field("op", op)} ×`);
      }),
      ...rows.map((row) => row.members.at(-1)).filter((part) => {
        goToPart(part);
        const isShown = level.part === part || memberAround(part.row);
        return !isShown && !document.querySelector(".selected");
      }).map(titleOf),
    ]""")
    assert lost == []


@pytest.mark.parametrize("name", ["ctrl.mindir", "branches_early.ir", "lazy.mindir"])
def test_links_lead_from_the_main_graph_to_every_body_and_back(visit, name):
    hierarchy = nest(FIXTURES / name)
    functions = model_of(hierarchy.graph).store.functions
    reached = visit(hierarchy).evaluate("""() => {
      const linksIn = (selector) => [...document.querySelectorAll(selector)];
      const reached = new Set([null]);
      for (const home of reached) {
        for (const [op] of nodes.calls.filter(([op]) => field("function", op) === home)) {
          for (let index = 0; ; index++) {
            goToNode(op);
            const term = linksIn("#details dt").find((dt) => /^(may )?runs?$/.test(dt.textContent));
            const next = term.nextSibling.querySelectorAll(".link")[index];
            if (!next) break;
            next.click();
            const hasWayBack = linksIn("#notes .link").some((each) => each.title === nameOf(op));
            if (hasWayBack && level.part.name === next.textContent) reached.add(level.part.name);
          }
        }
      }
      return [...reached];
    }""")
    assert set(reached) == {name for name, body in functions.items() if body.operators}


def test_a_result_shows_scopes_and_numbers_as_show_does_and_keeps_the_highlight(visit, real):
    result = graphmine.mine(real("resnet50").dataflow())
    pattern = result.patterns[0]
    page = visit(fold_result(result))
    savings = page.locator("#patterns td:nth-child(4)").all_inner_texts()
    assert sorted(map(int, savings)) == sorted(each.saving for each in result.patterns)
    page.locator("#patterns tbody tr").first.click()
    page.fill("#step-number", "3")
    press(page, "Enter Escape")
    assert counter(page) == f"instance 3 of 0–{len(pattern.instances) - 1}"
    scope = model_of(result.graph).scope_of(pattern.instances[3])
    expect(page.locator("#step-scope")).to_contain_text(scope)
    names = page.evaluate("nodes.leaf.map((_, op) => nameOf(op)).slice(level.start, level.end)")
    assert set(names) == set(pattern.instances[3])
    press(page, "Escape")
    expect(page.locator(".box.marked.selected")).to_have_count(1)
    expect(page.locator(".row.chosen")).to_have_count(1)


def test_marks_show_at_every_level_and_entries_lead_to_each_occurrence(visit):
    graph = odd_layers(odd=())
    names = [name for name, op in graph.to_networkx().nodes(data="op") if op == "act"]
    marks = Marks(
        {names[2]: Mark("added"), names[5]: Mark("changed", "<b>slope</b> 1 → 2")},
        [Entry("an act", 2, [names[2], names[5]]), Entry("a pair", 1, [names[:2]])],
    )
    page = visit(fold_hierarchy(nest(graph)), marks)
    expect(page.locator(".box.changed .tag")).to_have_text(["+1", "~1"])
    expect(page.locator(".pip.changed")).to_have_count(2)
    box(page, "×6").click()
    assert counter(page) == "instance 2 of 0–5"
    expect(page.locator(".box.added .title")).to_have_text("act")
    page.click("#notes p:has-text('Marked instances') .link:text('5')")
    expect(page.locator(".box.changed .title")).to_have_text("act")
    entries = page.locator("#entries li")
    expect(entries).to_have_text(["2×an act", "1×a pair"])
    entries.first.click()
    expect(page.locator("#details dd").first).to_have_text(names[2])
    press(page, "Enter")
    assert counter(page) == "occurrence 1 of 0–1"
    expect(page.locator("#details .mark")).to_have_text("changed: <b>slope</b> 1 → 2")
    entries.last.click()
    expect(page.locator(".box.selected .copies")).to_have_text("×6")


def test_odd_names_stay_text(visit):
    page = visit(nest(odd_graph()), place="#/99.0/x&node=-1&row=77&member=z&shade=__proto__")
    expect(page.locator("h1")).to_have_text(ODD_NAMES[0])
    find(page, ODD_NAMES[0] + "4")
    expect(page.locator("#details header span")).to_have_text(ODD_NAMES[0])
    expect(page.locator(".box.selected .title")).to_contain_text(ODD_NAMES[0][:30])
    page.click("#patterns tbody tr")
    assert page.locator("img").count() == 0 and page.locator("script").count() == 2
    assert page.title().startswith(ODD_NAMES[0])


def test_two_pages_work_inside_one_notebook(page, nested, tmp_path):
    notebook = tmp_path / "notebook.html"
    inline = nested("resnet50", forward=True)._repr_html_() + nest(odd_layers())._repr_html_()
    notebook.write_text(f'<meta charset="utf-8">{inline}', "utf-8")
    page.goto(notebook.as_uri())
    first, second = (page.locator("iframe").nth(index).content_frame for index in (0, 1))
    box(first, "×6").click()
    expect(first.locator("#step-number")).to_have_value("7")
    box(second, "×6").locator(".title").first.click()
    press(page, "ArrowRight")
    expect(second.locator("#step-number")).to_have_value("1")
    expect(first.locator("#step-number")).to_have_value("7")
    assert page.url == notebook.as_uri()


def test_a_page_in_a_notebook_fits_a_frame_that_was_hidden_and_lets_it_scroll(page, tmp_path):
    notebook = tmp_path / "notebook.html"
    inline = nest(odd_layers())._repr_html_()
    notebook.write_text(f'<main hidden>{inline}</main><p style="height:300vh">', "utf-8")
    page.goto(notebook.as_uri())
    frame = page.frames[1]
    frame.wait_for_selector("body[aria-busy=false]", state="attached")
    frame.evaluate("addEventListener('resize', (e) => e.stopImmediatePropagation(), true)")
    page.evaluate("document.querySelector('main').hidden = false")
    frame.wait_for_function("camera.scale > 1")
    page.mouse.move(1300, 400)
    page.mouse.wheel(0, 100)
    page.wait_for_function("scrollY === 100")
    page.mouse.click(1300, 400)
    page.mouse.wheel(0, 200)
    frame.wait_for_function("camera.scale < 1")
    assert page.evaluate("scrollY") == 100
