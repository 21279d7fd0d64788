import nbclient
import nbformat


def test_the_notebook_runs_and_draws_its_charts():
    notebook = nbclient.execute(nbformat.read("docs/talk.ipynb", as_version=4))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 3
