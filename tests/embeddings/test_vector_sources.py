import gzip
import json
import shutil
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nerwin.embeddings import files
from nerwin.embeddings.reduction import open_source
from nerwin.errors import ConfigError, DataError, NerwinError

WORDS = ["the", "1999", "Zürich", "#", "a\xa0b", '"']
TABLE = (np.random.default_rng(0).integers(1, 200, (12, 4)) / 64).astype(np.float32)  # exact in bfloat16
COMMIT = "0123456789" * 4


def read(name, max_words=10**6, encoding="utf-8"):
    pieces, rows, matrix = open_source(str(name), max_words, encoding).read()
    assert len(set(pieces)) == len(pieces)
    return dict(zip(pieces, matrix[rows].tolist()))


def fingerprint(name):
    return open_source(str(name), 1, "utf-8").fingerprint


def of_words(words, table=TABLE):
    return {" " + word: row.tolist() for word, row in zip(words, table)}


def of_rows(rows):
    return {piece: TABLE[row].tolist() for piece, row in rows.items()}


def as_text(words, table=TABLE, header=False, end="\n", gap=" "):
    lines = [gap.join([word, *map(str, row)]) for word, row in zip(words, table.tolist())]
    return end.join([f"{len(words)} {table.shape[1]}"] * header + lines + [""]).encode(
        "utf-8", "surrogateescape"
    )


def as_binary(words, table=TABLE, end=b"\n"):
    entries = [
        w.encode("utf-8", "surrogateescape") + b" " + row.tobytes() + end for w, row in zip(words, table)
    ]
    return b"%d %d\n" % (len(words), table.shape[1]) + b"".join(entries)


@pytest.fixture
def saved(tmp_path):
    def save(data, name="v.txt"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "data",
    [
        as_text(WORDS),
        as_text(WORDS).rstrip(),
        as_text(WORDS, header=True, end=" \n"),
        as_text(WORDS, header=True, end="\r\n"),
        as_text(WORDS, header=True, end="\r"),
        as_text(WORDS, end="\n\n", gap="\t"),
        as_text(WORDS, gap="  "),
        as_text(WORDS, header=True).decode().encode("utf-8-sig"),
        as_text(WORDS, header=True).decode().encode("utf-16"),
        as_binary(WORDS),
        as_binary(WORDS, end=b""),
    ],
    ids=range(11),
)
def test_every_kind_of_file_gives_the_same(saved, monkeypatch, data):
    monkeypatch.setattr(files, "READ_BYTES", 61)
    monkeypatch.setattr(files, "_BLOCK_ROWS", 4)
    assert read(saved(data)) == read(saved(gzip.compress(data), "v.gz")) == of_words(WORDS)
    assert read(saved(data), max_words=5) == of_words(WORDS[:5])


@given(st.integers(0, 2**32), st.integers(2, 40), st.sampled_from([as_text, as_binary]))
def test_text_and_binary_are_told_apart(tmp_path_factory, seed, dimensions, write):
    table = np.random.default_rng(seed).normal(size=(6, dimensions)).astype(np.float32)
    path = tmp_path_factory.getbasetemp() / "either"
    path.write_bytes(write(WORDS, table, header=True) if write is as_text else write(WORDS, table))
    assert read(path) == of_words(WORDS, table)


def test_words_with_spaces(saved):
    words = ["at home", ". . .", "Route 66", "x"]
    assert read(saved(as_text(words))) == of_words(words)


@pytest.mark.parametrize("write", [as_text, as_binary])
def test_what_is_no_word_is_left_out_and_the_first_duplicate_wins(saved, write):
    words = ["</s>", "a", "cut\udce2\udc82", "\xa0", "a", "", "é", "b\udcffd", "zero"]
    table = TABLE * (np.arange(12) != 8)[:, None]
    assert read(saved(write(words, table))) == of_rows({" a": 1, " é": 6})


def test_a_wrong_encoding_is_refused_and_the_right_one_read(saved):
    path = saved(as_text(WORDS).decode().encode("cp1252"))
    with pytest.raises(DataError, match=r"v\.txt:3: not valid utf-8"):
        read(path)
    assert read(path, encoding="cp1252") == of_words(WORDS)


def test_nothing_past_max_words_is_read(saved):
    assert read(saved(as_text(WORDS, header=True)[:-20]), max_words=5) == of_words(WORDS[:5])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a 1 2 3\nb 1 2\n", ":2: has 2 values"),
        (b"a 1 2 3\nb 1  2\n", ":2: has 2 values"),
        (b"a 1 2 3\n\nb 1 2 3 4\n", ":3: has 4 values"),
        (b"a .1 .2\nb .1 .2 .3\n", ":2: has 3 values"),
        (b"a 1 2\nb nan 2\n", ":2: the vector of 'b' holds nan"),
        (b"a 1 2\nb 1e60 2\n", ":2: the vector of 'b' holds nan"),
        (b"2 2\na 0,5 2\nb 1 2\n", ":2: the vector of 'a'"),
        (b"3 2\na 1 2\nb 1 2\n", ":3: is cut off after 2 of the 3"),
        (as_binary(WORDS)[:-5], ":7: is cut off"),
        (as_binary(WORDS, TABLE * np.float32("inf")), ":2: the vector of 'the'"),
        (b"\xba\x16\x4f\x2f\x0c\0\0\0", ": is a fastText model.*its .vec"),
        (b"PK\3\4\x14\0\0\0", ": is not a vector file"),
        (b"EU NNP B-ORG\n", ":1: 'EU NNP B-ORG' is not a word and its vector"),
        (b"x" * 2_000_000, ":1: is over"),
        (b"", ": holds no word vectors"),
    ],
    ids=range(15),
)
def test_faulty_files(saved, data, message):
    with pytest.raises(DataError, match="v.txt" + message):
        read(saved(data))


def test_a_missing_file_and_a_cut_archive(saved, tmp_path):
    for path in tmp_path / "none", saved(gzip.compress(as_text(WORDS))[:-12], "v.gz"):
        with pytest.raises(DataError, match="cannot be read"):
            read(path)


def save_tensors(path, tensors, kind="F32"):
    header, body = {"__metadata__": {"format": "pt"}}, b""
    for name, values in tensors.items():
        data = {
            "F16": values.astype("<f2"),
            "BF16": values.astype("<f4").view("<u2")[..., 1::2],
        }.get(kind, values).tobytes()
        dtype = "I64" if name == "mapping" else kind
        header[name] = {"dtype": dtype, "shape": values.shape, "data_offsets": [len(body), len(body + data)]}
        body += data
    text = json.dumps(header).encode()
    path.write_bytes(len(text).to_bytes(8, "little") + text + body)


def numbered(tokens):
    return dict(sorted((token, number) for number, token in enumerate(tokens)))


WORDPIECE = ["[PAD]", "[unused0]", "the", "##s", "#", "###", "é"]
BYTES = ["<s>", "Ġthe", "s", "ĠÃ©", "Ã", "Ġ", ".Ċ", "ÃŃ", "<|endoftext|>"]
METASPACE = ["<unk>", "<0x0A>", "▁", "▁the", "s", "▁▁", "STOP"]
SUFFIXED = ["a", "th", "a</w>"]
BERT = {" the": 2, "s": 3, " #": 4, "#": 5, " é": 6}
GPT = {" the": 1, "s": 2, " é": 3, "í": 7}
CLIP = {" a": 2, "a": 2, " th": 1, "th": 1}


def save_model(folder, name="bert.embeddings.word_embeddings.weight", kind="F32"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "vocab.txt").write_text("\n".join(WORDPIECE) + "\n", "utf-8")
    decoys = {"embeddings.position_embeddings.weight": TABLE + 1, "lm_head.weight": TABLE + 2}
    save_tensors(folder / "model.safetensors", decoys | {name: TABLE}, kind)
    return folder


@pytest.mark.parametrize(
    ("file", "content", "rows"),
    [
        (
            "tokenizer.json",
            {"model": {"vocab": numbered(WORDPIECE), "continuing_subword_prefix": "##"}},
            BERT,
        ),
        ("tokenizer.json", {"model": {"vocab": numbered(BYTES)}, "decoder": {"type": "ByteLevel"}}, GPT),
        (
            "tokenizer.json",
            {
                "model": {"type": "Unigram", "vocab": [[token, -1.0] for token in METASPACE]},
                "added_tokens": [{"id": 6, "content": "STOP", "special": True}],
            },
            {" the": 3, "s": 4},
        ),
        ("tokenizer.json", {"model": {"vocab": numbered(SUFFIXED), "end_of_word_suffix": "</w>"}}, CLIP),
        ("tokenizer.json", {"model": {"type": "WordLevel", "vocab": numbered("ba")}}, {" b": 0, " a": 1}),
        ("vocab.json", numbered(BYTES), GPT),
        ("vocab.json", numbered(SUFFIXED), CLIP),
        ("vocab.json", numbered(METASPACE), {" the": 3, "s": 4, "STOP": 6}),
    ],
)
def test_kinds_of_tokenizer(tmp_path, file, content, rows):
    (save_model(tmp_path) / "vocab.txt").unlink()
    (tmp_path / file).write_text(json.dumps(content))
    assert list(read(tmp_path, max_words=1).items()) == list(of_rows(rows).items())


@pytest.mark.parametrize(
    ("inner", "name", "kind"),
    [
        ("", "roberta.embeddings.word_embeddings.weight", "F32"),
        ("", "wte.weight", "F16"),
        ("", "model.embeddings.tok_embeddings.weight", "F32"),
        ("", "shared.weight", "F32"),
        ("", "model.embed_tokens.weight", "BF16"),
        ("", "embeddings", "F16"),
        ("0_StaticEmbedding", "embedding.weight", "F32"),
    ],
)
def test_kinds_of_model(tmp_path, inner, name, kind):
    save_model(tmp_path / inner, name, kind)
    assert read(tmp_path) == read(f"hub:{tmp_path}") == of_rows(BERT)


def test_tokens_that_share_rows(tmp_path):
    save_tensors(
        save_model(tmp_path) / "model.safetensors", {"embeddings": TABLE, "mapping": np.arange(7) % 2}
    )
    assert read(tmp_path) == of_rows({piece: row % 2 for piece, row in BERT.items()})


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda weights: weights.rename(weights.with_name("pytorch_model.bin")), "has no model.safetensors"),
        (lambda weights: weights.write_bytes(weights.read_bytes()[:-1]), "cut off"),
        (lambda weights: weights.write_text("version https://git-lfs"), "Git LFS"),
        (lambda weights: save_tensors(weights, {"conv.weight": TABLE}), "no table of token embeddings"),
        (lambda weights: save_tensors(weights, {"wte.weight": TABLE[:3]}), "more tokens than"),
        (lambda weights: save_tensors(weights, {"wte.weight": TABLE * np.nan}), "nan or inf"),
        (lambda weights: save_tensors(weights, {"wte.weight": TABLE}, "U32"), "quantised"),
        (lambda weights: weights.with_name("vocab.txt").unlink(), "none of tokenizer.json"),
        (lambda weights: weights.with_name("vocab.txt").write_text("a@@ 9\n"), "kind is unknown"),
        (lambda weights: weights.with_name("tokenizer.json").write_text("[]"), "tokenizer.json: is damaged"),
    ],
)
def test_faulty_models(tmp_path, damage, message):
    damage(save_model(tmp_path) / "model.safetensors")
    with pytest.raises(DataError, match=message):
        read(tmp_path)


def test_fingerprints_follow_the_content(tmp_path):
    names = [save_model(tmp_path), tmp_path / "vocab.txt"]
    before = list(map(fingerprint, names))
    assert before == list(map(fingerprint, names))
    (tmp_path / "vocab.txt").write_text("other")
    assert not set(before) & set(map(fingerprint, names))


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A stand-in for the client's download, which serves `tmp_path / "remote"`. Lists what it has served."""
    client = pytest.importorskip("huggingface_hub")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    served = []

    def download(repository, file, revision):
        if not (tmp_path / "remote" / file).exists():
            raise client.errors.EntryNotFoundError(file)
        cache = tmp_path / "models--a--b"
        for folder in cache / "refs", cache / "snapshots" / COMMIT:
            folder.mkdir(parents=True, exist_ok=True)
        (cache / "refs" / revision).write_text(COMMIT)
        served.append((file, revision))
        return shutil.copy(tmp_path / "remote" / file, cache / "snapshots" / COMMIT)

    monkeypatch.setattr(client, "hf_hub_download", download)
    return served


def test_only_the_table_s_shard_is_fetched_and_only_once(hub, tmp_path, monkeypatch):
    remote = save_model(tmp_path / "remote", "model.embed_tokens.weight")
    (remote / "model.safetensors").rename(remote / "2.safetensors")
    (remote / "1.safetensors").touch()
    shards = {"lm_head.weight": "1.safetensors", "model.embed_tokens.weight": "2.safetensors"}
    (remote / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    assert read("hub:a/b@v1") == of_rows(BERT)
    assert hub == [("vocab.txt", "v1"), ("model.safetensors.index.json", COMMIT), ("2.safetensors", COMMIT)]
    monkeypatch.setattr("huggingface_hub.hf_hub_download", None)
    assert read("hub:a/b@v1") == read(f"hub:a/b@{COMMIT}") == of_rows(BERT)
    assert fingerprint("hub:a/b@v1") == f"hub:a/b@{COMMIT}"


@pytest.mark.parametrize(
    ("kind", "message"),
    [
        ("LocalEntryNotFoundError", "cannot be reached"),
        ("RepositoryNotFoundError", "check the id"),
        ("GatedRepoError", "accept its terms"),
        ("RevisionNotFoundError", "has no revision main"),
        ("HfHubHTTPError", "cannot be downloaded"),
    ],
)
def test_what_the_hub_refuses(hub, monkeypatch, kind, message):
    def download(*_, **__):
        error = getattr(sys.modules["huggingface_hub.errors"], kind)
        raise error.__new__(error)  # what their constructors take differs between versions

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    with pytest.raises(NerwinError, match=f"^hub:a/b: .*{message}.*$"):
        read("hub:a/b")


@pytest.mark.parametrize(
    "name", ["hub:", "hub:a/b/c", "hub:a/b@../c", "spacy:", "spacy:json", "spacy:no.such"]
)
def test_names_of_nothing(name):
    with pytest.raises(ConfigError, match="is neither"):
        read(name)


def test_missing_extras(tmp_path, monkeypatch):
    for module in "huggingface_hub.constants", "spacy.strings":
        monkeypatch.setitem(sys.modules, module, None)
    (tmp_path / "vocab").mkdir()
    (tmp_path / "vocab/strings.json").touch()
    for extra, name in ("hub", "a/b"), ("spacy", tmp_path):
        with pytest.raises(NerwinError, match=rf'pip install "\.\[{extra}\]"'):
            read(f"{extra}:{name}")


@pytest.mark.usefixtures("corpora")
def test_a_real_model():
    pytest.importorskip("huggingface_hub")
    pieces, rows, matrix = open_source("hub:sentence-transformers/all-MiniLM-L6-v2", 1, "utf-8").read()
    assert matrix.shape == (len(pieces), 384) and len(pieces) > 29_000
    paris, london, ending = (matrix[rows[pieces.index(piece)]] for piece in (" paris", " london", "ing"))
    assert paris @ london > 2 * abs(paris @ ending)


@pytest.fixture
def pipeline():
    return pytest.importorskip("spacy").blank("xx")


def test_a_spacy_folder_and_package(pipeline, tmp_path, monkeypatch):
    words = ["the", "Oslo", "\n", "X"]  # spaCy numbers "X" as a symbol instead of hashing it
    for word, row in zip(words, TABLE):
        pipeline.vocab.set_vector(word, row)
    strings, vectors = pipeline.vocab.strings, pipeline.vocab.vectors
    vectors.add(strings.add("OSLO"), row=vectors.key2row[strings["Oslo"]])
    package = tmp_path / "xx_tiny"
    package.mkdir()
    (package / "__init__.py").write_text("raise SystemExit")
    (package / "meta.json").write_text(json.dumps({"lang": "xx", "name": "tiny", "version": "1.0"}))
    pipeline.to_disk(package / "xx_tiny-1.0")
    monkeypatch.syspath_prepend(tmp_path)
    for name in "spacy:xx_tiny", f"spacy:{package}", package / "xx_tiny-1.0":
        assert read(name, max_words=1) == of_rows({" the": 0, " Oslo": 1, " OSLO": 1, " X": 3})
    assert fingerprint("spacy:xx_tiny") == "spacy:xx_tiny-1.0"


def test_spacy_pipelines_without_a_table_of_words(pipeline, tmp_path):
    pipeline.to_disk(tmp_path)
    with pytest.raises(DataError, match="has no word vectors"):
        read(f"spacy:{tmp_path}")
    table = type(pipeline.vocab.vectors)
    pipeline.vocab.vectors = table(data=TABLE, mode="floret", minn=2, maxn=3, hash_count=1)
    pipeline.to_disk(tmp_path)
    with pytest.raises(DataError, match="floret"):
        read(f"spacy:{tmp_path}")
