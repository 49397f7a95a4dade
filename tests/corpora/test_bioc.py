import io
import json

import pytest
from bioc import biocjson, biocxml
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from ontorim.corpora.bioc import from_document
from ontorim.corpora.bioc_json import read_bioc_json, write_bioc_json
from ontorim.corpora.bioc_xml import read_bioc_xml, write_bioc_xml
from ontorim.corpora.inputs import find_inputs, read_documents
from ontorim.corpora.record import Annotation, Document

FORMATS = {
    "xml": (write_bioc_xml, read_bioc_xml, lambda data: biocxml.load(io.BytesIO(data))),
    "json": (write_bioc_json, read_bioc_json, lambda data: biocjson.loads(data.decode())),
}


def written(writer, documents):
    writer(documents, buffer := io.BytesIO())
    return buffer.getvalue()


def read_json(passages):
    data = json.dumps({"id": "1", "passages": passages}).encode()
    return next(read_bioc_json(io.BytesIO(data), "x", "utf-8"))


def mention(text, offset, length):
    return {"id": "a", "infons": {"type": "T"}, "text": text, "locations": [{"offset": offset, "length": length}]}


@pytest.mark.parametrize("format", FORMATS)
@given(st.lists(st.text(st.sampled_from('ab <&"\r\n\t\x0c\0é😷İ\u2028\ufeff'), min_size=1), min_size=3, max_size=3))
def test_the_bioc_package_finds_every_offset_right(format, parts):
    writer, reader, other_reader = FORMATS[format]
    start, end = len(parts[0]), len(parts[0] + parts[1]) + 2
    text = f"{parts[0]}x{parts[1]}x{parts[2]}"
    data = written(
        writer, [Document("<1>", text, annotations=[Annotation("A&B", [(start, end)], ["X:1", "X:2"], "T1")])]
    )
    if format == "xml":
        text = text.replace("\x0c", " ").replace("\0", " ")

    passage = other_reader(data).documents[0].passages[0]
    (annotation,) = passage.annotations
    assert (passage.text, annotation.text) == (text, text[start:end])
    assert (annotation.total_span.offset, annotation.total_span.end) == (start, end)
    (ours,) = reader(io.BytesIO(data), "x", "utf-8")
    assert (ours.id, ours.text, ours.annotations[0].concepts) == ("<1>", text, ["X:1", "X:2"])


def test_offsets_in_bytes_are_read():
    document = read_json([{"offset": 0, "text": "β-α flu", "annotations": [mention("flu", 6, 3)]}])
    assert document.annotations[0].fragments == [(4, 7)]


def test_a_wrong_passage_offset_misplaces_nothing():
    document = read_json(
        [{"offset": 0, "text": "Title"}, {"offset": 11, "text": "A flu", "annotations": [mention("flu", 8, 3)]}]
    )
    assert (document.text, document.annotations[0].fragments) == ("Title\nA flu", [(8, 11)])


def test_overlapping_passages_move_apart_with_their_annotations():
    document = read_json(
        [{"offset": 0, "text": "Title"}, {"offset": 0, "text": "A flu", "annotations": [mention("flu", 2, 3)]}]
    )
    assert document.text_of(document.annotations[0]) == "flu"
    assert document.annotations[0].placed


def test_an_annotation_that_fits_nowhere_is_kept_as_it_was():
    document = read_json([{"offset": 0, "text": "A cold", "annotations": [mention("flu", 2, 3)]}])
    assert not document.annotations[0].placed
    assert from_document(document)["passages"][0]["annotations"] == [mention("flu", 2, 3)]


def test_an_absurd_offset_is_refused():
    with pytest.raises(ValueError, match="longer than the limit"):
        read_json([{"offset": 10**12, "text": "x"}])


def test_external_entities_are_not_read(write):
    secret = write("secret.txt", "secret")
    body = (
        "<collection><document><id>1</id><passage><offset>0</offset><text>&e;</text></passage></document></collection>"
    )
    path = write("x.xml", f'<!DOCTYPE collection [<!ENTITY e SYSTEM "{secret.as_uri()}">]>{body}')
    with pytest.raises(ValueError, match="not well-formed"):
        list(read_documents(find_inputs([path])))


def test_real_files_round_trip_and_are_valid_by_the_dtd(unpacked):
    folder = unpacked("formats/bioc")
    dtd, paths = etree.DTD(folder / "BioC.dtd"), [*folder.rglob("*.xml"), *folder.rglob("*.json")]
    assert len(paths) > 20
    for path in paths:
        documents = list(read_documents(find_inputs([path])))
        assert dtd.validate(etree.fromstring(written(write_bioc_xml, documents))), (path, dtd.error_log)
        writer, reader, _ = FORMATS[path.suffix[1:]]
        again = list(reader(io.BytesIO(written(writer, documents)), "x", "utf-8"))
        assert list(map(from_document, again)) == list(map(from_document, documents)), path
        marker = b"<annotation" if path.suffix == ".xml" else b'"locations"'
        assert sum(len(document.annotations) for document in documents) == path.read_bytes().count(marker), path


def test_bc5cdrs_bioc_has_the_spans_of_its_pubtator(unpacked):
    def spans(name):
        documents = read_documents(find_inputs([unpacked("corpora/bc5cdr") / name]))
        return {
            (document.id, each.label, *each.fragments, document.text_of(each))
            for document in documents
            for each in document.annotations
            if each.metadata.get("CompositeRole") != "IndividualMention"
        }

    assert spans("CDR_DevelopmentSet.BioC.xml") == spans("CDR_DevelopmentSet.PubTator.txt")
