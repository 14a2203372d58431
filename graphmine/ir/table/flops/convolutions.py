"""Convolutions and their gradients."""

from math import prod

from graphmine.ir.table.flops.rule import Product


def convolution(op: Product, weight: int = 1) -> int:
    """A weight's first axis runs over the output's channels, and its others over one group."""
    return prod(op.outputs[0]) * prod(op.inputs[weight][1:])


def transposed(op: Product, image: int = 0, weight: int = 1) -> int:
    """A transposed convolution, and so also the gradient of a convolution's input."""
    return prod(op.inputs[image]) * prod(op.inputs[weight][1:])


def weight_gradient(op: Product, gradient: int) -> int:
    """The gradient of a convolution's weight, given that of its result."""
    return prod(op.inputs[gradient]) * prod(op.outputs[0][1:])


def any_convolution(op: Product) -> int:
    """A convolution with a setting that says whether it is transposed."""
    return transposed(op) if op.setting("transposed", 6) else convolution(op)


def convolution_gradients(op: Product) -> int:
    """The gradients of input and weight, as far as a mask asks for them."""
    image = op.inputs[1 if op.setting("transposed", 7) else 0]
    return sum(op.setting("output_mask", 10)[:2]) * prod(image) * prod(op.inputs[2][1:])


def depthwise(op: Product) -> int:
    """Each element of the result reads one channel."""
    return prod(op.outputs[0]) * prod(op.inputs[1][2:])


def depthwise_gradient(op: Product) -> int:
    """Either gradient. That of the result is the last input."""
    size = op.attrs["kernel_size"]
    return prod(op.inputs[op.ports[-1]]) * (size * size if isinstance(size, int) else prod(size))


def correlation(op: Product) -> int:
    """The shorter of two sequences is the filter."""
    return prod(op.outputs[0]) * min(op.inputs[0][0], op.inputs[1][0])


def time_major(op: Product) -> int:
    """The weight is (kernel, input channels, output channels)."""
    return prod(op.outputs[0]) * prod(op.inputs[1][:2])
