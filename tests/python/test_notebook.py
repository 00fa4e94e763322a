"""What a notebook shows."""

from html.parser import HTMLParser

import nbformat
import pytest
from conftest import MODEL, images
from nbclient import NotebookClient

import driftloupe

MARKUP = "\"'><script>alert(1)<b>&amp;"


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = {}, ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags[tag] = dict(attributes)

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(
    "job",
    [
        lambda data: driftloupe.check(model=MODEL, target=data, reference="reference.zip"),
        lambda data: driftloupe.repair(model=MODEL, target=data),
        lambda data: driftloupe.stress(model=MODEL, data=data, shifts=["blur"], steps=1),
        lambda data: driftloupe.rank(models={MARKUP: MODEL}, target=data),
        lambda data: driftloupe.timeline(data=data, reference="reference.zip", by="folder"),
    ],
)
def test_a_result_is_drawn_in_a_frame_where_names_stay_text(job):
    pictures = list(images("dusty-lens.zip").values())
    result = job({MARKUP: [*pictures[:50], b"no image"], "other": pictures[50:]})
    host = Parsed(result._repr_html_())
    assert list(host.tags) == ["div", "p", "b", "iframe"]
    assert host.tags["iframe"]["sandbox"] == "allow-same-origin"
    assert host.tags["iframe"]["srcdoc"] == result.to_html()
    page = Parsed(result.to_html())
    assert "script" not in page.tags
    assert MARKUP in page.text
    assert result.summary in page.text
    assert result.summary in repr(result)


def test_a_kernel_shows_a_bar_and_then_only_the_report():
    source = f"""
import time, driftloupe
slow = lambda progress: time.sleep(0.4)
driftloupe.check(model="{MODEL}", target="dusty-lens.zip", reference="reference.zip",
                 smoothgrad=10, on_progress=slow)
"""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
    shown = []

    class Client(NotebookClient):
        def process_message(self, message, *rest):
            shown.append(message["content"].get("data", {}).get("text/html", ""))
            return super().process_message(message, *rest)

    Client(notebook, timeout=60).execute()
    assert any(html.startswith("<progress") for html in shown)
    bar, report = (output.data["text/html"] for output in notebook.cells[0].outputs)
    assert bar == ""
    assert "Drift" in Parsed(report).text
