from contextlib import ExitStack

import pytest

from ontorim.ontologies.building import compile_files
from ontorim.ontologies.readers.context import Context
from ontorim.ontologies.readers.files import files_in
from ontorim.ontologies.readers.formats import read_records, recognise
from ontorim.ontologies.selection import Selection
from ontorim.ontologies.store import Store


@pytest.fixture
def real(data):
    return data / "ontologies"


@pytest.fixture
def build(tmp_path_factory):
    """Compiles one source, outside the data folder."""

    def compile_source(*paths, **selection):
        target = tmp_path_factory.mktemp("source") / "x.store"
        compile_files(paths, "x", Selection(**selection), target)
        return Store(target, "x")

    return compile_source


@pytest.fixture
def records():
    """What the readers yield, before repeats are dropped."""

    def read(*paths, **settings):
        with ExitStack() as archives:
            found = [pair for path in paths for pair in recognise(files_in(path, archives), str(path))]
            return list(read_records(found, Context("x", **settings)))

    return read
