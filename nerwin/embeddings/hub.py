"""Hugging Face models, in a folder or on the hub. Only data is read: no pickle, and no code."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath

from nerwin.embeddings import vocabulary
from nerwin.embeddings.source import Source, Vectors, gather, load_json, stamp, understanding
from nerwin.embeddings.tensors import read_table, table_name
from nerwin.errors import ConfigError, DataError, NerwinError, excerpt, install_advice

_FOLDERS = ("", "0_StaticEmbedding/", "0_Transformer/")  # the last two are sentence-transformers'
_VOCABULARIES = [folder + file for folder in _FOLDERS for file in vocabulary.FILES]
_WEIGHTS = [folder + "model.safetensors" + index for folder in _FOLDERS for index in ("", ".index.json")]
_ID = re.compile(r"((?:\w[\w.-]{0,95}/)?\w[\w.-]{0,95})(?:@(\w[\w.-]{0,95}(?:/\w[\w.-]{0,95})*))?", re.ASCII)
_COMMIT = re.compile("[0-9a-f]{40}")

Find = Callable[[Sequence[str]], Path | None]  # the first of these files that the model has


def open_model(name: str) -> Source:
    folder = Path(name)
    if name and folder.is_dir():
        files = [file for inner in _FOLDERS for file in (folder / inner).glob("*") if file.is_file()]
        return Source(stamp(files), partial(_read, partial(_first_in, folder), name))
    if not (parts := _ID.fullmatch(name)):
        raise ConfigError(
            f"{excerpt(f'hub:{name}', 200)}: is neither a folder nor a model id such as "
            "hub:FacebookAI/roberta-base"
        )
    repository = _Repository(parts[1], parts[2] or "main")
    try:
        if not repository.commit():
            repository.find(_VOCABULARIES)  # any download notes the commit
    except ImportError:
        raise NerwinError(f"hub:{name}: needs the hub extra; {install_advice('hub')}") from None
    if not (commit := repository.commit()):
        raise _no_vocabulary(f"hub:{name}")
    pinned = _Repository(parts[1], commit)
    return Source(f"hub:{parts[1]}@{commit}", partial(_read, pinned.find, f"hub:{name}"))


def _read(find: Find, name: str) -> Vectors:
    if not (tokenizer := find(_VOCABULARIES)):
        raise _no_vocabulary(name)
    numbers = vocabulary.read_vocabulary(tokenizer)
    weights = find(_WEIGHTS)
    if weights and weights.suffix == ".json":
        weights = _shard(weights, find)
    if not weights:
        raise DataError(
            f"{name}: has no model.safetensors, and other weights are not read, as a pickle can run code; "
            "name a model that has one, or save it again with transformers' save_pretrained"
        )
    table, token_rows = read_table(weights)
    rows = token_rows.tolist()
    if not all(0 <= number < len(rows) for number in numbers.values()):
        raise DataError(f"{name}: {tokenizer.name} has more tokens than the model's {len(rows)}; use its own")
    return gather({piece: rows[number] for piece, number in numbers.items()}, table, name)


def _no_vocabulary(name: str) -> DataError:
    return DataError(
        f"{name}: has none of {', '.join(vocabulary.FILES)}; name a Hugging Face model with its tokenizer, "
        "or a vector file"
    )


def _shard(index: Path, find: Find) -> Path:
    with understanding(index, "an index of safetensors files"):
        shards = load_json(index)["weight_map"]
        shard = PurePath(shards[table_name(shards, index)]).name
    inner = f"{index.parent.name}/"
    if not (found := find([inner + shard, shard] if inner in _FOLDERS else [shard])):
        raise DataError(f"{index}: names {excerpt(shard)}, which is missing; get the whole model")
    return found


def _first_in(folder: Path, files: Sequence[str]) -> Path | None:
    return next((folder / file for file in files if (folder / file).is_file()), None)


@dataclass(frozen=True)
class _Repository:
    """Looks into the cache by its documented layout, as importing the hub's client takes long."""

    id: str
    revision: str

    def cache(self) -> Path:
        from huggingface_hub.constants import HF_HUB_CACHE

        return Path(HF_HUB_CACHE, "models--" + self.id.replace("/", "--"))

    def commit(self) -> str | None:
        reference = self.cache() / "refs" / self.revision
        commit = reference.read_text("latin-1").strip() if reference.is_file() else self.revision
        return commit if _COMMIT.fullmatch(commit) else None

    def find(self, files: Sequence[str]) -> Path | None:
        commit = self.commit()
        cached = _first_in(self.cache() / "snapshots" / commit, files) if commit else None
        return cached or next(filter(None, map(self.download, files)), None)

    def download(self, file: str) -> Path | None:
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
