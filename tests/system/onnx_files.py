"""Writes small ONNX files byte by byte."""

import struct


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def message(*fields):
    """Protocol buffers, from (number, value) pairs."""
    data = b""
    for number, value in fields:
        if isinstance(value, int):
            data += varint(number << 3) + varint(value)
        else:
            value = value.encode() if isinstance(value, str) else value
            data += varint(number << 3 | 2) + varint(len(value)) + value
    return data


def port(name, dims):
    shape = message(*((1, message((1 if isinstance(d, int) else 2, d))) for d in dims))
    return message((1, name), (2, message((1, message((1, 1), (2, shape))))))


def attribute(key, value):
    """A whole number, or a list of them."""
    if isinstance(value, int):
        return message((1, key), (3, value), (20, 2))
    return message((1, key), *((8, number) for number in value), (20, 7))


def node(kind, inputs, output, **numbers):
    attributes = [(5, attribute(*item)) for item in numbers.items()]
    return (1, message(*((1, name) for name in inputs), (2, output), (4, kind), *attributes))


def constant(name, dims, values):
    data = struct.pack(f"<{len(values)}f", *values)
    return (5, message(*((1, d) for d in dims), (2, 1), (8, name), (9, data)))


def model(parts, inputs, outputs, metadata=None):
    """`inputs` and `outputs` map names to dimensions."""
    ports = [(11, port(*item)) for item in inputs.items()]
    ports += [(12, port(*item)) for item in outputs.items()]
    entries = [(14, message((1, key), (2, value))) for key, value in (metadata or {}).items()]
    return message((1, 8), (7, message(*parts, *ports)), (8, message((2, 13))), *entries)


def fixed_model(size, outputs, metadata=None):
    """Whatever the picture, it gives `outputs`, which maps names to dimensions and values."""
    parts = [node("ReduceMean", ["images"], "mean", keepdims=0), node("Sub", ["mean"] * 2, "zero")]
    for name, (dims, values) in outputs.items():
        parts += [constant(f"{name}'", dims, values), node("Add", [f"{name}'", "zero"], name)]
    shapes = {name: dims for name, (dims, _) in outputs.items()}
    return model(parts, {"images": [1, 3, *size]}, shapes, metadata)
