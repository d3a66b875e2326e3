"""Reads a Hugging Face model's input embeddings, from a folder or the hub. No pickle or code is run."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath

from nerwin.embeddings import vocabulary
from nerwin.embeddings.source import Source, Vectors, fingerprint_of, gather, load_json, parsing
from nerwin.embeddings.tensors import read_table, table_name
from nerwin.errors import ConfigError, DataError, NerwinError, excerpt, install_advice

_FOLDERS = ("", "0_StaticEmbedding/", "0_Transformer/")  # the last two are sentence-transformers'
_VOCABULARY_FILES = [folder + file for folder in _FOLDERS for file in vocabulary.FILES]
_WEIGHT_FILES = [folder + "model.safetensors" + index for folder in _FOLDERS for index in ("", ".index.json")]
_NAME = r"\w[\w.-]{0,95}"
_MODEL_ID = re.compile(rf"(?P<id>(?:{_NAME}/)?{_NAME})(?:@(?P<revision>{_NAME}(?:/{_NAME})*))?", re.ASCII)
_COMMIT = re.compile("[0-9a-f]{40}")

FindFile = Callable[[Sequence[str]], Path | None]  # returns the first of these files that the model has


def open_model(name: str) -> Source:
    """`name` is a folder, or a model id with an optional `@revision`."""
    folder = Path(name)
    if not name or not folder.is_dir():
        return _open_on_hub(name)
    files = [file for subfolder in _FOLDERS for file in (folder / subfolder).glob("*") if file.is_file()]
    find = partial(_first_in, folder)
    return Source(fingerprint_of(files), partial(_read, find, name))


def _open_on_hub(name: str) -> Source:
    """The revision is resolved to a commit, which serves as the fingerprint."""
    label = f"hub:{name}"
    match = _MODEL_ID.fullmatch(name)
    if not match:
        raise ConfigError(
            f"{excerpt(label, 200)}: is neither a folder nor a model id such as hub:FacebookAI/roberta-base"
        )
    repository = _Repository(match["id"], match["revision"] or "main")
    try:
        if not repository.commit():
            repository.find(_VOCABULARY_FILES)  # any download records the commit in the cache
    except ImportError:
        raise NerwinError(f"{label}: needs the hub extra; {install_advice('hub')}") from None
    commit = repository.commit()
    if not commit:
        raise _no_vocabulary(label)
    pinned = _Repository(repository.id, commit)
    return Source(f"hub:{pinned.id}@{commit}", partial(_read, pinned.find, label))


def _read(find: FindFile, name: str) -> Vectors:
    tokenizer = find(_VOCABULARY_FILES)
    if not tokenizer:
        raise _no_vocabulary(name)
    token_ids = vocabulary.read_vocabulary(tokenizer)
    weights = find(_WEIGHT_FILES)
    if not weights:
        raise DataError(
            f"{name}: has no model.safetensors, and other weights are not read, as a pickle can run code; "
            "name a model that has one, or save it again with transformers' save_pretrained"
        )
    if weights.suffix == ".json":
        weights = _shard(weights, find)
    table, token_rows = read_table(weights)
    rows = token_rows.tolist()
    if not all(0 <= token_id < len(rows) for token_id in token_ids.values()):
        raise DataError(f"{name}: {tokenizer.name} has more tokens than the model's {len(rows)}; use its own")
    return gather({piece: rows[token_id] for piece, token_id in token_ids.items()}, table, name)


def _no_vocabulary(name: str) -> DataError:
    return DataError(
        f"{name}: has none of {', '.join(vocabulary.FILES)}; name a Hugging Face model with its tokenizer, "
        "or a vector file"
    )


def _shard(index: Path, find: FindFile) -> Path:
    """Of a model saved in several files, the one that holds the embedding table."""
    with parsing(index, "an index of safetensors files"):
        shards = load_json(index)["weight_map"]
        shard = PurePath(shards[table_name(shards, index)]).name
    subfolder = f"{index.parent.name}/"
    candidates = [subfolder + shard, shard] if subfolder in _FOLDERS else [shard]
    found = find(candidates)
    if not found:
        raise DataError(f"{index}: names {excerpt(shard)}, which is missing; get the whole model")
    return found


def _first_in(folder: Path, files: Sequence[str]) -> Path | None:
    return next((folder / file for file in files if (folder / file).is_file()), None)


@dataclass(frozen=True)
class _Repository:
    """A model on the hub. The client is slow to import, so its cache is read by the documented layout."""

    id: str
    revision: str

    def cache(self) -> Path:
        from huggingface_hub.constants import HF_HUB_CACHE

        return Path(HF_HUB_CACHE, "models--" + self.id.replace("/", "--"))

    def commit(self) -> str | None:
        """The revision's commit, if it is known without a download."""
        reference = self.cache() / "refs" / self.revision
        commit = reference.read_text("latin-1").strip() if reference.is_file() else self.revision
        return commit if _COMMIT.fullmatch(commit) else None

    def find(self, files: Sequence[str]) -> Path | None:
        commit = self.commit()
        cached = _first_in(self.cache() / "snapshots" / commit, files) if commit else None
        if cached:
            return cached
        for file in files:
            downloaded = self.download(file)
            if downloaded:
                return downloaded
        return None

    def download(self, file: str) -> Path | None:
        """None if the model has no such file."""
        from huggingface_hub import errors, hf_hub_download

        try:
            return Path(hf_hub_download(self.id, file, revision=self.revision))
        except errors.LocalEntryNotFoundError:
            problem = (
                "is not in the local cache, and the hub cannot be reached or refuses it; check the id, the "
                "connection and HF_HUB_OFFLINE, or name a folder that holds the model"
            )
        except errors.EntryNotFoundError:
            return None
        except errors.GatedRepoError:
            problem = "is gated; accept its terms on the hub and set HF_TOKEN"
        except (errors.RepositoryNotFoundError, errors.HFValidationError):
            problem = (
                "is neither a folder nor a model on the hub; check the id, or set HF_TOKEN if it is private"
            )
        except errors.RevisionNotFoundError:
            problem = f"has no revision {self.revision}; name a branch, tag or commit after the @"
        except Exception as error:  # the client's HTTP library, and so its errors, differ between versions
            problem = f"cannot be downloaded: {excerpt(str(error), 120)}; try again, or name a folder instead"
        raise NerwinError(f"hub:{self.id}: {problem}")
