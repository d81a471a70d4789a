import hashlib
import pickle
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from sensaug.data import named
from sensaug.data.about import about
from sensaug.data.kit_milling import read_kit_milling
from sensaug.data.streams import read_stream
from sensaug.messages import InputError


@pytest.fixture(autouse=True)
def empty_folders(tmp_path, monkeypatch):
    monkeypatch.setenv("SENSAUG_DATA", str(tmp_path / "mine"))
    monkeypatch.setattr(named.pooch, "os_cache", lambda name: tmp_path / "cache")


@pytest.fixture
def served_file(tmp_path, monkeypatch, line):
    """The one file of a data set 'demo' on a loopback server."""
    file = tmp_path / "served" / "line.csv"
    file.parent.mkdir()
    line.to_csv(file, index=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=file.parent)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        data_set = named.DataSet("Licence: CC0.", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setitem(named.DATA_SETS, "demo", data_set)
        monkeypatch.setitem(named.CHECKSUMS, "demo/line.csv", hashlib.sha256(file.read_bytes()).hexdigest())
        yield file
        server.shutdown()


def test_a_download_shows_the_licence_and_happens_once(served_file, capsys):
    assert about(read_stream("dataset:demo", label="y")).credit == "Licence: CC0."
    assert "Licence: CC0." in capsys.readouterr().err
    served_file.unlink()
    assert read_stream("dataset:demo", label="y")["y"].sum() == 3


def test_a_changed_download_is_not_kept(served_file):
    served_file.write_text("something else")
    with pytest.raises(named.MissingData, match="wrong SHA-256"):
        named.fetch("dataset:demo")
    assert not list(Path("cache").rglob("line.csv"))


def test_a_failed_download_says_which_file_to_put_where(served_file):
    served_file.unlink()
    with pytest.raises(named.MissingData, match=r"line.csv could not be downloaded.*put it into .*mine.demo"):
        named.fetch("dataset:demo")


@pytest.mark.parametrize("file", [named.PAPER_MILL_CSV, "data.zip"])
def test_paper_mill_is_requested_from_its_authors(file, line):
    with pytest.raises(named.MissingData, match="Request it at"):
        named.fetch("dataset:paper-mill")
    Path("mine/paper-mill").mkdir(parents=True)
    line.to_csv(Path("mine/paper-mill", file), index=False)
    assert read_stream("dataset:paper-mill", label="y")["y"].sum() == 3


def test_a_misspelt_name_offers_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'paper-mill'"):
        named.fetch("dataset:papermill")


def test_a_pickle_with_another_checksum_is_refused():
    path = Path("CMX_St_Tr_Mat_1_alldata_allforces_MRR_allcurrent.pkl")
    path.write_bytes(pickle.dumps([[0.0, 1.0]] * 13))
    with pytest.raises(InputError, match="SHA-256 differs"):
        read_kit_milling(path, causal=False)
