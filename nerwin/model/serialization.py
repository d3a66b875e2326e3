"""Saves and loads a model. Loading checks each part before it builds anything from it.

header.py lists what the JSON holds. The arrays are:

features                           the sorted keys of the features that have a row in `embedding`
embedding, projection, W, b, U, c  the network's weights, quantized
0.keys, 0.rows, 0.vectors, 1...    each table of pretrained vectors
gazetteer.keys, gazetteer.kinds    the gazetteer, if there is one
gate                               the weights of the gate, if there is one
memory.*                           the training hashes
stage0.*, stage1.*...              whatever each stage saves
"""

from copy import deepcopy
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nerwin.data.arrays import Arrays, Ints
from nerwin.data.labels import LabelSet
from nerwin.errors import DamagedModel, ModelError
from nerwin.features.featurizer import FIRST_FEATURE, Featurizer
from nerwin.features.gazetteer import Gazetteer
from nerwin.features.hashing import KeyIndex
from nerwin.features.subwords import SubwordTable
from nerwin.files import STANDARD_STREAM
from nerwin.model.container import check_replaceable, read_container, write_container
from nerwin.model.gate import Gate
from nerwin.model.header import check_header
from nerwin.model.model import Model, ModelMetadata
from nerwin.model.network import ModelOptions, Network
from nerwin.model.paths import loaded_path, stored_path
from nerwin.model.quantization import from_steps, to_steps
from nerwin.model.stages import STAGES
from nerwin.model.stages.base import Stage
from nerwin.model.training_hashes import TrainingHashes
from nerwin.options import name_of, rule_of
from nerwin.tokenize.rules import TokenizerRules

_START_OF_NAME = -1  # the gazetteer kind of a key that is not yet a whole name


def save_model(model: Model, path: str) -> None:
    """Writes the model file. It replaces only another model, and that whole or not at all."""
    if path != STANDARD_STREAM:
        check_replaceable(path)
    featurizer = model.featurizer
    gazetteer = featurizer.gazetteer
    arrays: Arrays = {"features": featurizer.vocabulary.keys}

    steps = {}
    for name, weights in model.network.weights.items():
        arrays[name], steps[name] = to_steps(name, weights)

    tables = []
    for number, table in enumerate(featurizer.tables):
        settings, table_arrays = table.pack()
        tables.append(settings)
        arrays |= _with_prefix(f"{number}.", table_arrays)

    if gazetteer:
        arrays |= {"gazetteer.keys": gazetteer.index.keys, "gazetteer.kinds": gazetteer.kinds}
    if model.gate:
        arrays["gate"] = model.gate.weights
    arrays |= _with_prefix("memory.", vars(model.hashes))

    stages = []
    for number, stage in enumerate(model.stages):
        settings, stage_arrays = stage.save()
        stages.append({"name": name_of(stage, STAGES), "settings": settings})
        arrays |= _with_prefix(f"stage{number}.", stage_arrays)

    header = {
        "types": model.types,
        "activation": model.network.activation,
        "steps": steps,
        "cased": featurizer.cased,
        "tables": tables,
        "gazetteer": gazetteer.lists if gazetteer else None,
        "discarded_matches_block": gazetteer.discarded_matches_block if gazetteer else False,
        "clips_terms": model.network.clips_terms,
        "gate_threshold": model.gate.threshold if model.gate else None,
        "conventions": model.rules.to_json(),
        "stages": stages,
        "skips_blanks": model.skips_blanks,
        "fields": model.fields,
        "record": _stored_metadata(model.metadata, Path(path).resolve().parent),
    }
    write_container(path, header, arrays)


def _stored_metadata(metadata: ModelMetadata, folder: Path) -> dict[str, Any]:
    """The metadata without what may be private: absolute paths, and gazetteer names in clear text."""
    data = {split: [stored_path(file, folder) for file in files] for split, files in metadata.data.items()}
    config = deepcopy(metadata.config)
    gazetteers = config.get("gazetteers") or {}
    for name_list in gazetteers.values():
        names = name_list.pop("names", None)
        if names:
            name_list["name_count"] = len(names)
    return asdict(replace(metadata, config=config, data=data))


def load_model(path: str) -> Model:
    try:
        header, arrays = read_container(path)
        check_header(header)
        return _load_parts(header, arrays, Path(path).resolve().parent)
    except FileNotFoundError:
        raise ModelError(
            f"{path}: no such model; make one with `nerwin train` or `nerwin distill`, "
            "or name it with --model"
        ) from None
    except OSError as error:
        raise ModelError(f"{path}: cannot be read: {error.strerror}") from None
    except DamagedModel as error:
        raise ModelError(f"{path}: the model is damaged ({error}); copy it again or retrain it") from None


def _load_parts(header: dict[str, Any], arrays: Arrays, folder: Path) -> Model:
    featurizer = Featurizer(
        _key_index(arrays, "features"),
        [_load_table(settings, f"{number}.", arrays) for number, settings in enumerate(header["tables"])],
        _load_gazetteer(header, arrays),
        header["cased"],
    )
    stages = [_load_stage(saved, f"stage{number}.", arrays) for number, saved in enumerate(header["stages"])]
    network = _load_network(header, arrays, featurizer)
    return Model(
        types=header["types"],
        featurizer=featurizer,
        network=network,
        gate=_load_gate(header["gate_threshold"], arrays, network),
        rules=TokenizerRules.from_json(header["conventions"]),
        stages=tuple(stages),
        skips_blanks=header["skips_blanks"],
        fields=header["fields"],
        metadata=_load_metadata(header["record"], folder),
        hashes=_load_hashes(arrays),
    )


def _load_table(settings: dict[str, Any], prefix: str, arrays: Arrays) -> SubwordTable:
    index = _key_index(arrays, f"{prefix}keys")
    _require(len(index) > 0, "a table of vectors is empty")
    vectors = _array(arrays, f"{prefix}vectors", np.int8, axes=2)
    rows = _values_of_keys(arrays, f"{prefix}rows", index, range(len(vectors)))
    return SubwordTable(index, rows, vectors, **settings)


def _load_gazetteer(header: dict[str, Any], arrays: Arrays) -> Gazetteer | None:
    lists = header["gazetteer"]
    if not lists:
        return None
    index = _key_index(arrays, "gazetteer.keys")
    kinds = _values_of_keys(arrays, "gazetteer.kinds", index, range(_START_OF_NAME, len(lists)))
    return Gazetteer(index, kinds, lists, header["discarded_matches_block"])


def _load_network(header: dict[str, Any], arrays: Arrays, featurizer: Featurizer) -> Network:
    steps = header["steps"]
    _require(len(header["types"]) > 0, "it has no types")
    _require(steps.keys() <= arrays.keys(), "an array of weights is missing")
    _check_shapes({name: arrays[name] for name in steps}, featurizer, len(LabelSet(header["types"])))
    weights = {name: from_steps(arrays[name], step) for name, step in steps.items()}
    network = Network(weights, header["activation"], header["clips_terms"])
    for field in fields(ModelOptions):
        rule = rule_of(field)
        if not rule.choices:
            _require(rule.allows(getattr(network.options, field.name)), f"model.{field.name} is out of range")
    return network


def _check_shapes(weights: Arrays, featurizer: Featurizer, label_count: int) -> None:
    """The weights must fit each other, the features and the labels. `Network` describes their shapes."""
    _, dimensions = _array(weights, "embedding", np.integer, axes=2).shape
    inputs, outputs = _array(weights, "W", np.integer, axes=2).shape
    _require(dimensions > 0 and outputs > 0, "an array of weights is empty")
    is_linear = "U" not in weights
    width = label_count if is_linear else outputs
    window = inputs // dimensions
    expected = {
        "embedding": (FIRST_FEATURE + len(featurizer.vocabulary), dimensions),
        "projection": (featurizer.pretrained_dimensions, dimensions),
        "W": (window * dimensions, width),
        "b": (width,),
    }
    if not is_linear:
        expected |= {"U": (width, label_count), "c": (label_count,)}
    shapes = {name: array.shape for name, array in weights.items()}
    _require(shapes == expected, "its weights have the wrong shapes")


def _load_gate(threshold: float | None, arrays: Arrays, network: Network) -> Gate | None:
    if threshold is None:
        return None
    weights = _array(arrays, "gate", np.int8, axes=2)
    _require(weights.shape == (network.window, network.options.dimensions), "its gate has the wrong shape")
    return Gate(weights, threshold)


def _load_stage(saved: dict[str, Any], prefix: str, arrays: Arrays) -> Stage:
    return STAGES[saved["name"]].load(saved["settings"], _without_prefix(prefix, arrays))


def _load_metadata(stored: dict[str, Any], folder: Path) -> ModelMetadata:
    data = {split: [loaded_path(file, folder) for file in files] for split, files in stored["data"].items()}
    return replace(ModelMetadata(**stored), data=data)


def _load_hashes(arrays: Arrays) -> TrainingHashes:
    hashes = _without_prefix("memory.", arrays)
    known = {field.name for field in fields(TrainingHashes)}
    _require(hashes.keys() <= known, "it has unknown training hashes")
    return TrainingHashes(**{name: _array(hashes, name, np.int32) for name in hashes})


def _key_index(arrays: Arrays, name: str) -> KeyIndex:
    index = KeyIndex(_array(arrays, name, np.uint64))
    _require(index.is_sound(), f"its array {name!r} does not hold sorted hashes")
    return index


def _values_of_keys(arrays: Arrays, name: str, index: KeyIndex, allowed: range) -> Ints:
    """An array with one of the allowed values for each key of the index."""
    values = _array(arrays, name, np.int32)
    is_allowed = (allowed.start <= values) & (values < allowed.stop)
    _require(len(values) == len(index), f"its array {name!r} has the wrong length")
    _require(bool(is_allowed.all()), f"its array {name!r} has a value out of range")
    return values


def _array(arrays: Arrays, name: str, dtype: type, axes: int = 1) -> NDArray[Any]:
    _require(name in arrays, f"its array {name!r} is missing")
    array = arrays[name]
    is_as_expected = np.issubdtype(array.dtype, dtype) and array.ndim == axes
    _require(is_as_expected, f"its array {name!r} has the wrong type or shape")
    return array


def _require(condition: bool, fault: str) -> None:
    if not condition:
        raise DamagedModel(fault)


def _with_prefix(prefix: str, arrays: Arrays) -> Arrays:
    return {prefix + name: array for name, array in arrays.items()}


def _without_prefix(prefix: str, arrays: Arrays) -> Arrays:
    """The arrays whose names have the prefix, by the rest of their names."""
    return {name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
