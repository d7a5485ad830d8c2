"""A real ONNX model and tokenizer, small enough to write by hand, and a hub that serves them."""

import hashlib

import numpy as np
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from tests.fakes.server import FakeServer, Response

# The words of one topic share a direction. Any other word has none.
TOPICS = [["automobile", "sedan", "mechanic"], ["toothache", "dentist"], ["maria", "marta", "lopez", "gomez"]]
FLOAT, INT64 = 1, 7


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _message(*fields):
    """Protobuf, from (field number, value) pairs."""
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += _varint(number << 3) + _varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            encoded += _varint(number << 3 | 2) + _varint(len(data)) + data
    return encoded


def _value(name, element_type):
    return _message((1, name), (2, _message((1, _message((1, element_type))))))


def model_files(topics=TOPICS):
    """The network looks each token up in a table."""
    vocabulary = ["[UNK]", *(word for topic in topics for word in topic)]
    table = np.array([[word in topic for topic in topics] for word in vocabulary], "<f4")
    graph = _message(
        (1, _message((1, "table"), (1, "input_ids"), (2, "last_hidden_state"), (4, "Gather"))),
        (2, "tiny"),
        (5, _message((1, len(vocabulary)), (1, len(topics)), (2, FLOAT), (8, "table"), (9, table.tobytes()))),
        (11, _value("input_ids", INT64)),
        (11, _value("attention_mask", INT64)),
        (12, _value("last_hidden_state", FLOAT)),
    )
    tokenizer = Tokenizer(models.WordLevel({word: place for place, word in enumerate(vocabulary)}, "[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    return {
        "onnx/model_quantized.onnx": _message((1, 8), (8, _message((2, 13))), (7, graph)),
        "tokenizer.json": tokenizer.to_str().encode(),
    }


def write_model(folder, topics=TOPICS):
    (folder / "onnx").mkdir(parents=True, exist_ok=True)
    for name, data in model_files(topics).items():
        (folder / name).write_bytes(data)
    return folder


class FakeHub(FakeServer):
    """Holds one model, `acme/tiny`. While `stalled`, the files' bodies are held back."""

    def __init__(self):
        super().__init__()
        self.files = model_files()
        self.stalled = False

    def handle(self, request):
        repository, _, rest = request.path.partition("/resolve/")
        if repository != "/acme/tiny":
            return Response({"error": "Repository not found"}, 404, {"X-Error-Code": "RepoNotFound"})
        data, headers = self.files.get(rest.partition("/")[2]), {"X-Repo-Commit": "a" * 40}
        if data is None:
            return Response({"error": "Entry not found"}, 404, {**headers, "X-Error-Code": "EntryNotFound"})
        while self.stalled and request.method == "GET":
            self.pause(0.02)
        return Response(data, headers={**headers, "ETag": f'"{hashlib.sha256(data).hexdigest()}"'})
