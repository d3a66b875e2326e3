"""Saves and loads a model."""

import os
from copy import deepcopy
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from nerwin.data.arrays import Arrays, Ints
from nerwin.data.labels import LabelSet
from nerwin.errors import DamagedModel, ModelError
from nerwin.features.featurizer import FIRST_FEATURE, Featurizer
from nerwin.features.gazetteer import Gazetteer
from nerwin.features.hashing import KeyIndex
from nerwin.features.subwords import SubwordTable
from nerwin.files import NLTK_PREFIX, STANDARD_STREAM
from nerwin.model.container import check_replaceable, read_container, write_container
from nerwin.model.header import check_header
from nerwin.model.model import Model, ModelMetadata
from nerwin.model.network import ModelOptions, Network
from nerwin.model.paths import stored_path
from nerwin.model.quantization import from_steps, to_steps
from nerwin.model.stages import STAGES
from nerwin.model.stages.base import Stage
from nerwin.model.training_hashes import TrainingHashes
from nerwin.options import name_of
from nerwin.tokenize.rules import TokenizerRules


def save_model(model: Model, path: str) -> None:
    """Write the model file. It replaces only another model, and that whole or not at all."""
    if path != STANDARD_STREAM:
        check_replaceable(path)
    featurizer, gazetteer = model.featurizer, model.featurizer.gazetteer
    arrays: Arrays = {"features": featurizer.vocabulary.keys}
    steps = {}
    for name, weights in model.network.weights.items():
        arrays[name], steps[name] = to_steps(name, weights)
    tables = [table.pack() for table in featurizer.tables]
    arrays |= {f"{at}.{name}": array for at, (_, own) in enumerate(tables) for name, array in own.items()}
    if gazetteer:
        arrays |= {"gazetteer.keys": gazetteer.index.keys, "gazetteer.kinds": gazetteer.kinds}
    arrays |= {f"memory.{name}": keys for name, keys in vars(model.hashes).items()}
    stages = []
    for at, stage in enumerate(model.stages):
        settings, own = stage.save()
        stages.append({"name": name_of(stage, STAGES), "settings": settings})
        arrays |= {f"stage{at}.{name}": array for name, array in own.items()}
    folder = Path(path).resolve().parent
    data = {
        split: [stored_path(file, folder) for file in files] for split, files in model.metadata.data.items()
    }
    config = _without_inline_names(model.metadata.config)
    content = {
        "types": model.types,
        "activation": model.network.activation,
        "steps": steps,
        "cased": featurizer.cased,
        "tables": [content for content, _ in tables],
        "gazetteer": gazetteer and gazetteer.lists,
        "discarded_matches_block": bool(gazetteer and gazetteer.discarded_matches_block),
        "clips_terms": model.network.clips_terms,
        "conventions": model.rules.to_json(),
        "stages": stages,
        "skips_blanks": model.skips_blanks,
        "fields": model.fields,
        "record": asdict(replace(model.metadata, config=config, data=data)),
    }
    write_container(path, content, arrays)


def _without_inline_names(config: dict[str, Any]) -> dict[str, Any]:
    """A gazetteer's names may be private, so a model file holds only their hashes and their number."""
    config = deepcopy(config)
    for name_list in (config.get("gazetteers") or {}).values():
        if names := name_list.pop("names", None):
            name_list["name_count"] = len(names)
    return config


def load_model(path: str) -> Model:
    try:
        model = _assemble(*read_container(path))
        _check(model)
        folder = Path(path).resolve().parent
        for files in model.metadata.data.values():
            files[:] = [
                file if file.startswith(NLTK_PREFIX) else os.path.normpath(folder / file) for file in files
            ]
    except FileNotFoundError:
        raise ModelError(
            f"{path}: no such model; train one with `nerwin train`, or name it with --model"
        ) from None
    except OSError as error:
        raise ModelError(f"{path}: cannot be read: {error.strerror}") from None
    except (
        DamagedModel,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        ArithmeticError,
        RecursionError,
    ) as error:
        cause = error if type(error) in (DamagedModel, ValueError) else "its parts do not fit"
        raise ModelError(f"{path}: the model is damaged ({cause}); copy it again or train it anew") from None
    return model


def _assemble(content: dict[str, Any], arrays: Arrays) -> Model:
    check_header(content)
    tables = [
        SubwordTable.unpack(table, {name.removeprefix(f"{at}."): array for name, array in arrays.items()})
        for at, table in enumerate(content["tables"])
    ]
    gazetteer = None
    if content["gazetteer"]:
        gazetteer = Gazetteer(
            KeyIndex(arrays["gazetteer.keys"]),
            arrays["gazetteer.kinds"],
            content["gazetteer"],
            content["discarded_matches_block"],
        )
    weights = {name: from_steps(arrays[name], step) for name, step in content["steps"].items()}
    memory = {name.removeprefix("memory."): arrays[name] for name in arrays if "memory." in name}
    return Model(
        types=content["types"],
        featurizer=Featurizer(KeyIndex(arrays["features"]), tables, gazetteer, content["cased"]),
        network=Network(weights, content["activation"], content["clips_terms"]),
        rules=TokenizerRules.from_json(content["conventions"]),
        stages=tuple(_load_stage(stage, f"stage{at}.", arrays) for at, stage in enumerate(content["stages"])),
        skips_blanks=content["skips_blanks"],
        fields=content["fields"],
        metadata=ModelMetadata(**content["record"]),
        hashes=TrainingHashes(**memory),
    )


def _load_stage(saved: dict[str, Any], prefix: str, arrays: Arrays) -> Stage:
    own = {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
    return STAGES[saved["name"]].load(saved["settings"], own)


def _check(model: Model) -> None:
    """Whether the arrays fit the header and each other, so that the model can run."""
    network, featurizer, gazetteer = model.network, model.featurizer, model.featurizer.gazetteer
    labels, dimensions = len(LabelSet(model.types)), network.weights["projection"].shape[1]
    width = labels if network.is_linear else len(network.weights["b"])
    shapes = {
        "embedding": (FIRST_FEATURE + len(featurizer.vocabulary), dimensions),
        "projection": (featurizer.pretrained_dimensions, dimensions),
        "W": (network.window * dimensions, width),
        "b": (width,),
    } | ({} if network.is_linear else {"U": (width, labels), "c": (labels,)})
    options = [
        (field.metadata["rule"], getattr(network.options, field.name)) for field in fields(ModelOptions)
    ]
    fits = [
        {name: weights.shape for name, weights in network.weights.items()} == shapes,
        width > 0 and labels > 1 and all(rule.choices or rule.allows(value) for rule, value in options),
        _is_sound(featurizer.vocabulary),
        *(_indexes(table.rows, table.index, 0, len(table.vectors)) for table in featurizer.tables),
        *(len(table.index) and _is(table.vectors, np.int8, 2) for table in featurizer.tables),
        not gazetteer or _indexes(gazetteer.kinds, gazetteer.index, -1, len(gazetteer.lists)),
        *(_is(keys, np.int32, 1) for keys in vars(model.hashes).values()),
    ]
    if not all(fits):
        raise ValueError("its parts do not fit")


def _is(array: Ints, kind: type, dimensions: int) -> bool:
    return array.dtype == kind and array.ndim == dimensions


def _is_sound(index: KeyIndex) -> bool:
    return _is(index.keys, np.uint64, 1) and index.is_sound()


def _indexes(values: Ints, index: KeyIndex, low: int, high: int) -> bool:
    fits = _is_sound(index) and _is(values, np.int32, 1) and len(values) == len(index)
    return fits and bool(((low <= values) & (values < high)).all())
