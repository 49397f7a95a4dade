"""`ontorim ontology add NAME`, against a server that stands in for every publisher."""

import bz2
import gzip
import io
import os
import subprocess
import sys
import tarfile
import threading
import zlib
from datetime import date
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import ontorim
from ontorim.ontologies import catalog, download

GO = "/purl.obolibrary.org/obo/go/go-basic.obo"


def obo(size, word="term"):
    return "".join(f"[Term]\nid: GO:{n}\nname: {word} {n}\n\n" for n in range(size)).encode()


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        server, start = self.server, 0
        server.requests.append((self.path, self.headers.get("Range")))
        if self.path in server.redirects:
            return self.answer(302, b"", Location=server.redirects[self.path])
        if (body := server.files.get(self.path)) is None:
            return self.answer(404, b"")
        tag = f'"{zlib.crc32(body)}"'
        if self.headers.get("If-None-Match") == tag:
            return self.answer(304, b"")
        if server.has_ranges and self.headers.get("If-Range") == tag:
            start = int(self.headers["Range"][6:-1])
        headers = {"ETag": tag, "Content-Type": "text/html" if body.startswith(b"<html") else "text/plain"}
        if start:
            headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
        self.answer(206 if start else 200, body[start:], **headers)

    def answer(self, status, body, **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: self.server.cuts.pop(0)] if body and self.server.cuts else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch, home):
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as publisher:
        vars(publisher).update(files={}, redirects={}, requests=[], cuts=[], has_ranges=True)
        threading.Thread(target=publisher.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("ONTORIM_MIRROR", f"http://127.0.0.1:{publisher.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(download.time, "sleep", lambda seconds: None)
        yield publisher
        publisher.shutdown()
    for path in [*home.glob("sources/*.store"), *home.glob("cache/downloads/**/*.version")]:
        path.unlink()


def test_a_download_takes_the_place_of_the_bundled_source_until_it_is_removed(cli, server):
    server.redirects[GO], server.files["/release/go.obo"] = "/release/go.obo", obo(3)
    status, output, errors = cli("ontology", "add", "go")
    assert (status, output.split(",")[0]) == (0, "go: 3 concepts")
    assert "Downloading go-basic.obo" in errors
    assert "had 47,261 concepts, against 3 now" in errors
    doc = ontorim.load("en", model=False)("Term 2 and gluconeogenesis")
    assert [span.kb_id_ for span in doc.spans["go"]] == ["GO:2"]
    assert "Downloading" not in cli("ontology", "add", "go")[2]
    server.files["/release/go.obo"] = obo(4)
    assert "4 concepts" in cli("ontology", "add", "go")[1]
    assert "the bundled one is in use again" in cli("ontology", "remove", "go")[1]
    assert catalog.open_source("go").bundled


@pytest.mark.parametrize("has_ranges", [True, False])
def test_a_broken_transfer_goes_on(cli, server, has_ranges):
    server.files[GO], server.cuts, server.has_ranges = obo(20_000), [200_000, 300_000], has_ranges
    assert "20,000 concepts" in cli("ontology", "add", "go")[1]
    assert [bool(asked) for _, asked in server.requests] == [False, True, True]


@pytest.mark.parametrize("word", ["term", "changed"])
def test_a_failed_download_keeps_the_old_source_and_resumes_only_the_same_file(cli, server, word):
    server.files[GO], server.cuts = obo(20_000), [200_000, *[0] * 5]
    status, _, errors = cli("ontology", "add", "go")
    assert (status, "Run the command again" in errors, catalog.open_source("go").bundled) == (1, True, True)
    server.files[GO], server.requests = obo(20_000, word), []
    assert cli("ontology", "add", "go")[0] == 0
    assert [asked is not None for _, asked in server.requests] == [True]
    assert [concept.name for concept in catalog.open_source("go")] == [f"{word} {n}" for n in range(20_000)]


def test_mesh_is_the_latest_year_and_can_be_restricted(cli, server):
    def record(kind, stem, code, name, more):
        text = f"<{stem}UI>{code}</{stem}UI><{stem}Name><String>{name}</String></{stem}Name>{more}"
        return f"<{kind}Record>{text}</{kind}Record>"

    trees = "<TreeNumberList><TreeNumber>{}</TreeNumber></TreeNumberList>".format
    mapped = "<DescriptorReferredTo><DescriptorUI>*D000001</DescriptorUI></DescriptorReferredTo>"
    mapping = f"<HeadingMappedToList><HeadingMappedTo>{mapped}</HeadingMappedTo></HeadingMappedToList>"
    files = {
        "desc": record("Descriptor", "Descriptor", "D000001", "Fever", trees("C01"))
        + record("Descriptor", "Descriptor", "D000002", "Aspirin", trees("D01")),
        "supp": record("Supplemental", "SupplementalRecord", "C000001", "odd fever", mapping),
    }
    folder, year = "/nlmpubs.nlm.nih.gov/projects/mesh/MESH_FILES/xmlmesh", date.today().year
    server.files[f"{folder}/desc{year + 1}.gz"] = b"<html>No such page</html>"
    for name, records in files.items():
        server.files[f"{folder}/{name}{year - 1}.gz"] = gzip.compress(f"<Set>{records}</Set>".encode())
    assert cli("ontology", "add", "mesh", "--branch", "C", "--name", "diseases")[0] == 0
    store = catalog.open_source("diseases")
    assert (list(store.ids), store.provenance.release) == (["MESH:D000001", "MESH:C000001"], str(year - 1))
    assert catalog.open_source("mesh").bundled


def test_the_other_publishers(cli, server):
    def lmf(lexicon, language, word):
        entry = (
            f'<LexicalEntry id="e"><Lemma writtenForm="{word}"/><Sense id="s" synset="{lexicon}-1-n"/></LexicalEntry>'
        )
        body = (
            f'<Lexicon id="{lexicon}" language="{language}">{entry}<Synset id="{lexicon}-1-n" ili="i46360"/></Lexicon>'
        )
        return f"<LexicalResource>{body}</LexicalResource>".encode()

    with tarfile.open(fileobj=(spanish := io.BytesIO()), mode="w:xz") as archive:
        for name, content in {"omw-es/omw-es.xml": lmf("omw-es", "es", "perro"), "omw-es/LICENSE": b"CC"}.items():
            (member := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(member, io.BytesIO(content))
    files = server.files
    files[f"/en-word.net/static/english-wordnet-{date.today().year}.xml.gz"] = gzip.compress(lmf("oewn", "en", "dog"))
    files["/github.com/omwn/omw-data/releases/download/v2.0/omw-es-2.0.tar.xz"] = spanish.getvalue()
    files["/s3.amazonaws.com/conceptnet/downloads/2019/edges/conceptnet-assertions-5.7.0.csv.gz"] = gzip.compress(
        b"/a/[/r/IsA/]\t/r/IsA\t/c/en/dog\t/c/en/pet\t{}\n"
    )
    for table in ("MGCONSO", "MGSTY", "MGDEF", "MGREL", "MERGED"):
        rows = b"C01|P|PF|Y|A1||||HPO|PT|HP:1|Fever|N|\n" if table == "MGCONSO" else b"#CUI|\n"
        files[f"/ftp.ncbi.nlm.nih.gov/pub/medgen/{table}.RRF.gz"] = gzip.compress(rows)
    for artifact, names in {
        "generic/labels": ["labels_lang=en"],
        "generic/redirects": ["redirects_lang=en"],
        "generic/categories": ["categories_lang=en_articles", "categories_lang=en_skos"],
        "mappings/instance-types": ["instance-types_lang=en_specific"],
        "mappings/mappingbased-objects": ["mappingbased-objects_lang=en"],
    }.items():
        folder = f"/downloads.dbpedia.org/repo/dbpedia/{artifact}/"
        files[folder] = b'<html><a href="2021.12.01/"><a href="2022.12.01/"><a href="2023.03.01/">'
        for name in names:
            triple = f'<http://dbpedia.org/resource/{name}> <http://www.w3.org/2000/01/rdf-schema#label> "x"@en .\n'
            files[f"{folder}2022.12.01/{name}.ttl.bz2"] = bz2.compress(triple.encode())
    files["/purl.obolibrary.org/obo/uberon.obo"] = obo(2)

    status, output, errors = cli("ontology", "add", "wordnet", "conceptnet", "medgen", "DBpedia", "uberon")
    assert status == 0, errors
    assert [line.split(",")[0] for line in output.splitlines()] == [
        "wordnet: 1 concepts",
        "conceptnet: 2 concepts",
        "medgen: 1 concepts",
        "dbpedia: 6 concepts",
        "uberon: 2 concepts",
    ]
    assert [label.text for label in catalog.open_source("wordnet").concept("OEWN:1-n").labels] == ["dog", "perro"]
    assert catalog.open_source("dbpedia").provenance.release == "2022.12.01"


def test_umls_and_unknown_names_get_advice(cli, server, write):
    assert "uts.nlm.nih.gov" in cli("ontology", "add", "umls")[2]
    assert "is neither a file nor" in cli("ontology", "add", "typo.obo")[2]
    names = write("META/MRCONSO.RRF", "C01|ENG|P|L1|PF|S1|Y|A1||M1|D1|MSH|PT|D1|Fever|0|N||\n")
    assert "umls: 1 concepts" in cli("ontology", "add", "umls", names.parent)[1]
    assert not server.requests
    assert "nor an ontology at https://obofoundry.org" in cli("ontology", "add", "nonesuch")[2]


def test_killed_and_concurrent_builds_leave_a_whole_store(server, write, home):
    def start(path):
        command = [sys.executable, "-m", "ontorim", "ontology", "add", str(path), "--name", "mine"]
        return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=os.environ)

    catalog.add_source(write("old.obo", obo(1)), "mine")
    builder = start(write("big.obo", obo(100_000)))
    while not (home / "sources/mine.store.part").exists() and builder.poll() is None:
        pass
    builder.kill()
    builder.wait()
    assert len(list(catalog.open_source("mine"))) == 1

    builders = [start(write(f"{size}.obo", obo(size))) for size in (20_000, 20_001)]
    while any(each.poll() is None for each in builders):
        assert len(catalog.open_source("mine")) in (1, 20_000, 20_001)
        threading.Event().wait(0.01)
    assert [each.returncode for each in builders] == [0, 0]
    assert len(list(catalog.open_source("mine"))) in (20_000, 20_001)
    assert not list(home.glob("sources/*.part"))
