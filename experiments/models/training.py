"""One training step of each network: forward pass, backward pass and optimiser."""

from typing import NamedTuple

import numpy as np
from mindspore import Tensor, nn, ops

from .bert import BATCH, LENGTH, MASKED, BertCLS, BertPreTraining
from .lamb import WEIGHT_DECAY, Lamb
from .vision import AlexNet, LeNet5, MobileNetV2, ResNet


class Step(NamedTuple):
    """A cell, and inputs of the types and shapes to compile it for."""

    cell: nn.Cell
    inputs: tuple[Tensor, ...]


clip_grad = ops.MultitypeFuncGraph("clip_grad")


@clip_grad.register("Number", "Tensor")
def _clip_grad(limit: float, gradient: Tensor) -> Tensor:
    return nn.ClipByNorm()(gradient, ops.cast(ops.tuple_to_array((limit,)), ops.dtype(gradient)))


class BertTrainOneStepCell(nn.Cell):
    """A training step that clips each gradient to a norm of 1."""

    def __init__(self, network: nn.Cell, optimizer: nn.Optimizer) -> None:
        super().__init__(auto_prefix=False)
        self.network = network
        self.network.set_grad()
        self.optimizer = optimizer
        self.weights = optimizer.parameters
        self.grad = ops.GradOperation(get_by_list=True)
        self.hyper_map = ops.HyperMap()

    def construct(self, *inputs: Tensor) -> Tensor:
        weights = self.weights
        loss = self.network(*inputs)
        gradients = self.grad(self.network, weights)(*inputs)
        gradients = self.hyper_map(ops.partial(clip_grad, 1.0), gradients)
        return ops.depend(loss, self.optimizer(gradients))


def _integers(*shape: int) -> Tensor:
    return Tensor(np.ones(shape, np.int32))


def _classify(network: nn.Cell, *, channels: int, side: int) -> Step:
    loss = nn.SoftmaxCrossEntropyWithLogits(sparse=True, reduction="mean")
    optimizer = nn.Momentum(network.trainable_params(), 0.01, 0.9)
    images = Tensor(np.ones((BATCH, channels, side, side), np.float32))
    cell = nn.TrainOneStepCell(nn.WithLossCell(network, loss), optimizer)
    return Step(cell, (images, _integers(BATCH)))


def _sequences() -> list[Tensor]:
    """Return the token ids, the segment types and the attention mask."""
    return [_integers(BATCH, LENGTH) for _ in range(3)]


def lenet() -> Step:
    return _classify(LeNet5(), channels=1, side=32)


def alexnet() -> Step:
    return _classify(AlexNet(), channels=3, side=227)


def resnet50() -> Step:
    return _classify(ResNet(), channels=3, side=64)


def mobilenetv2() -> Step:
    return _classify(MobileNetV2(), channels=3, side=64)


def bert_finetune() -> Step:
    network = BertCLS()
    optimizer = nn.AdamWeightDecay(network.trainable_params(), 1e-4, weight_decay=WEIGHT_DECAY)
    return Step(BertTrainOneStepCell(network, optimizer), (*_sequences(), _integers(BATCH)))


def bert_pretrain() -> Step:
    network = BertPreTraining()
    cell = BertTrainOneStepCell(network, Lamb(network.trainable_params(), 1e-4))
    positions, words = _integers(BATCH * MASKED), _integers(BATCH * MASKED)
    return Step(cell, (*_sequences(), positions, words, _integers(BATCH)))
