#!/usr/bin/env python3
"""Compares dnntool with LiteRT on one small model for each form of each TFLite operator.

Needs numpy and ai-edge-litert. The argument is the path of dnntool.
"""

import itertools
import sys
import tempfile

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from comparison import TOLERANCE, error_of

TYPES = {"float32": 0, "int32": 2, "int64": 4, "bool": 6}
RANDOM = np.random.default_rng(1)


class Input(np.ndarray):
    """Marks an operand as the model's input; the others are constants."""


def weights(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def x(*shape):
    return weights(*shape).view(Input)


def ints(*values):
    return np.array(values, np.int32)


def record(kind, **fields):
    result = getattr(schema, f"{kind}T")()
    for name, value in fields.items():
        assert hasattr(result, name), name
        setattr(result, name, value)
    return result


def build(name, operands, options="", results=("float32",), **fields):
    n = len(operands)
    stored = [None if isinstance(a, Input) else a.ravel().view(np.uint8) for a in operands]
    tensors = [
        record("Tensor", shape=list(a.shape), type=TYPES[a.dtype.name], buffer=i + 1, name=f"t{i}")
        for i, a in enumerate(operands)
    ]
    tensors += [record("Tensor", shape=[], type=TYPES[kind], name="y") for kind in results]
    outputs = list(range(n, len(tensors)))
    operator = record("Operator", inputs=list(range(n)), outputs=outputs)
    if options:
        operator.builtinOptionsType = getattr(schema.BuiltinOptions, f"{options}Options")
        operator.builtinOptions = record(f"{options}Options", **fields)
    inputs = [i for i in range(n) if stored[i] is None]
    code = getattr(schema.BuiltinOperator, name)
    entry = record("OperatorCode", builtinCode=code, deprecatedBuiltinCode=min(code, 127))
    entry.version = 2 if name == "BROADCAST_TO" else 1
    model = record(
        "Model",
        version=3,
        operatorCodes=[entry],
        subgraphs=[
            record(
                "SubGraph", tensors=tensors, inputs=inputs, outputs=outputs, operators=[operator]
            )
        ],
        buffers=[record("Buffer", data=data) for data in [None, *stored]],
    )
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return name, bytes(builder.Output()), [np.asarray(operands[i]) for i in inputs]


def math_cases():
    names = "ABS CEIL ELU EXP FLOOR HARD_SWISH LOGISTIC LOG_SOFTMAX NEG RELU RELU6 RELU_0_TO_1"
    for name in f"{names} RELU_N1_TO_1 COS SIN ROUND SQUARE TANH ZEROS_LIKE".split():
        yield build(name, [x(2, 3, 5) * 3])
    for name in ["LOG", "SQRT", "RSQRT"]:
        yield build(name, [abs(x(4, 5))])
    for name in ["MAXIMUM", "MINIMUM", "PRELU", "SQUARED_DIFFERENCE", "FLOOR_DIV", "FLOOR_MOD"]:
        yield build(name, [x(2, 3, 5), weights(3, 1)])
    for name, activation in itertools.product(["Add", "Sub", "Mul", "Div"], range(4)):
        yield build(name.upper(), [x(2, 1, 5), x(3, 1)], name, fusedActivationFunction=activation)
    for name in ["EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"]:
        yield build(name, [x(9, 5).round(), x(5).round()], results=["bool"])
    for name in ["LOGICAL_AND", "LOGICAL_OR"]:
        yield build(name, [x(9, 5) > 0, x(5) > 0], results=["bool"])
    for name, keep in itertools.product(
        ["MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD"], [0, 1]
    ):
        yield build(name, [x(2, 3, 4, 5), ints(1, -1)], "Reducer", keepDims=keep)
    for left, right in itertools.product([0, 1], repeat=2):
        yield build(
            "BATCH_MATMUL", [x(2, 1, 4, 4), x(3, 4, 4)], "BatchMatMul", adjX=left, adjY=right
        )
        yield build("GELU", [x(9, 5)], "Gelu", approximate=left)
        yield build(
            "FULLY_CONNECTED",
            [x(2, 3, 4), [weights, x][left](5, 4), weights(5)],
            "FullyConnected",
            keepNumDims=right,
        )
    yield build("POW", [abs(x(4, 5)), weights(5)])
    yield build("ADD_N", [x(4, 5), x(4, 5), x(4, 5)])
    yield build("SELECT", [x(4) > 0, x(4, 4), x(4, 4)])
    yield build("SELECT_V2", [x(4) > 0, x(4, 4), x(4, 1)])
    yield build("CAST", [x(4, 5) * 9], results=["int32"])
    yield build("LEAKY_RELU", [x(4, 5)], "LeakyRelu", alpha=0.3)
    yield build("SOFTMAX", [x(4, 5)], "Softmax", beta=0.7)
    yield build("L2_NORMALIZATION", [x(4, 5)], "L2Norm")
    yield build("ARG_MAX", [x(3, 9, 5), ints(1)], "ArgMax", ["int64"], outputType=4)
    yield build("ARG_MIN", [x(3, 9, 5), ints(-1)], "ArgMin", ["int32"], outputType=2)
    yield build("TOPK_V2", [x(3, 19).round(), ints(7)], results=["float32", "int32"])


def image_cases():
    for padding, stride, size in itertools.product([0, 1], [1, 2, 3], [2, 3]):
        window = {"padding": padding, "strideH": stride, "strideW": 2}
        image, bias = x(2, 9, 10, 4), weights(8)
        yield build(
            "CONV_2D", [image, weights(8, size, 3, 2), bias], "Conv2D", dilationHFactor=2, **window
        )
        yield build(
            "DEPTHWISE_CONV_2D",
            [image, weights(1, size, 3, 8), bias],
            "DepthwiseConv2D",
            depthMultiplier=2,
            dilationWFactor=2,
            **window,
        )
        for name in ["MAX_POOL_2D", "AVERAGE_POOL_2D"]:
            yield build(name, [image], "Pool2D", filterHeight=size, filterWidth=3, **window)
        shape = (
            ints(2, 8 * stride + max(size, stride), 22, 8)
            if padding
            else ints(2, 9 * stride, 19, 8)
        )
        yield build(
            "TRANSPOSE_CONV",
            [shape, weights(8, size, 3, 4), image, bias],
            "TransposeConv",
            **window,
        )
    for (corners, centres), size in itertools.product(
        [(0, 0), (1, 0), (0, 1)], [(10, 21), (3, 1), (8, 4)]
    ):
        for name, options in [("BILINEAR", "Bilinear"), ("NEAREST_NEIGHBOR", "NearestNeighbor")]:
            yield build(
                f"RESIZE_{name}",
                [x(1, 5, 7, 3), ints(*size)],
                f"Resize{options}",
                alignCorners=corners,
                halfPixelCenters=centres,
            )
    yield build("DEPTH_TO_SPACE", [x(2, 3, 4, 12)], "DepthToSpace", blockSize=2)
    yield build("SPACE_TO_DEPTH", [x(2, 6, 4, 3)], "SpaceToDepth", blockSize=2)
    yield build("SPACE_TO_BATCH_ND", [x(2, 5, 7, 3), ints(2, 3), ints([1, 0], [0, 2])])
    yield build("BATCH_TO_SPACE_ND", [x(12, 3, 2, 3), ints(2, 3), ints([1, 0], [0, 2])])
    yield build(
        "LOCAL_RESPONSE_NORMALIZATION",
        [x(1, 3, 2, 9)],
        "LocalResponseNormalization",
        radius=2,
        bias=1.5,
        alpha=0.3,
        beta=0.7,
    )


def shape_cases():
    block, three = x(3, 4, 6), ["float32"] * 3
    masks = [{}, {"beginMask": 5}, {"endMask": 6}, {"shrinkAxisMask": 1}, {"newAxisMask": 2}]
    for mask in [
        *masks,
        {"ellipsisMask": 2, "newAxisMask": 1},
        {"ellipsisMask": 1, "shrinkAxisMask": 2},
    ]:
        yield build(
            "STRIDED_SLICE",
            [x(3, 4, 6, 5), ints(1, 0, -2), ints(3, 3, 0), ints(1, 1, -2)],
            "StridedSlice",
            **mask,
        )
    yield build("SLICE", [block, ints(1, 0, 2), ints(-1, 3, 2)])
    yield build("RESHAPE", [block, ints(2, -1, 3)])
    yield build("SQUEEZE", [x(1, 3, 1, 1)], "Squeeze", squeezeDims=[0, -1])
    yield build("EXPAND_DIMS", [block, ints(-2)])
    yield build("TRANSPOSE", [block, ints(2, 0, 1)])
    yield build("CONCATENATION", [block, weights(3, 1, 6)], "Concatenation", axis=-2)
    yield build("PACK", [block, x(3, 4, 6)], "Pack", valuesCount=2, axis=-1)
    yield build("UNPACK", [block], "Unpack", three, num=3)
    yield build("SPLIT", [ints(2), block], "Split", three, numSplits=3)
    yield build("SPLIT_V", [block, ints(1, -1, 2), ints(2)], "SplitV", three, numSplits=3)
    yield build("PAD", [block, ints([0, 1], [2, 0], [1, 1])])
    yield build("PADV2", [block, ints([0, 1], [2, 0], [1, 1]), weights(1)])
    yield build("MIRROR_PAD", [block, ints([0, 1], [2, 0], [1, 3])], "MirrorPad", mode=0)
    yield build("MIRROR_PAD", [block, ints([0, 1], [1, 0], [1, 1])], "MirrorPad", mode=1)
    yield build("REVERSE_V2", [block, ints(1)])
    yield build("TILE", [block, ints(2, 1, 3)])
    yield build("BROADCAST_TO", [x(3, 1), ints(2, 3, 4)])
    yield build("FILL", [ints(2, 3), x()])
    yield build("SHAPE", [block], "Shape", ["int32"], outType=2)
    for indices in [ints([3, 0, 1], [1, 1, 2]), ints([3, 0, 1], [1, 1, 2]).view(Input)]:
        yield build("GATHER", [block, indices], "Gather", axis=1)
        yield build("GATHER_ND", [x(4, 4, 3, 2), indices])


def run_litert(content, inputs):
    plain = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    interpreter = Interpreter(model_content=content, experimental_op_resolver_type=plain)
    interpreter.allocate_tensors()
    for port, values in zip(interpreter.get_input_details(), inputs, strict=True):
        interpreter.set_tensor(port["index"], values)
    interpreter.invoke()
    return [interpreter.get_tensor(port["index"]) for port in interpreter.get_output_details()]


def main():
    cases = [*math_cases(), *image_cases(), *shape_cases()]
    failures = 0
    for number, (name, content, inputs) in enumerate(cases):
        with tempfile.NamedTemporaryFile(suffix=".tflite") as file:
            file.write(content)
            file.flush()
            error = error_of(sys.argv[1], file.name, inputs, run_litert(content, inputs))
        if not error <= TOLERANCE:
            failures += 1
            print(f"case {number}, {name}: {error:.1e}")
    print(f"{len(cases) - failures} of {len(cases)} cases agree")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
