"""The LAMB optimiser from elementary operators: `nn.Lamb` is one operator with no CPU kernel."""

from collections.abc import Sequence

import mindspore as ms
from mindspore import Parameter, Tensor, nn, ops

WEIGHT_DECAY = 0.01

lamb_op = ops.MultitypeFuncGraph("lamb_op")


@lamb_op.register(*["Tensor"] * 9)
def _lamb_op(
    beta1: Tensor,
    beta2: Tensor,
    epsilon: Tensor,
    step: Tensor,
    rate: Tensor,
    weight: Tensor,
    mean: Tensor,
    variance: Tensor,
    gradient: Tensor,
) -> Tensor:
    next_mean = beta1 * mean + (1.0 - beta1) * gradient
    next_variance = beta2 * variance + (1.0 - beta2) * ops.square(gradient)
    unbiased_mean = next_mean / (1.0 - ops.pow(beta1, step))
    unbiased_variance = next_variance / (1.0 - ops.pow(beta2, step))
    update = unbiased_mean * ops.Rsqrt()(unbiased_variance + epsilon) + WEIGHT_DECAY * weight
    weight_norm = ops.sqrt(ops.ReduceSum()(ops.square(weight)))
    update_norm = ops.sqrt(ops.ReduceSum()(ops.square(update)))
    one = ops.ones_like(weight_norm)
    trust = ops.select(
        weight_norm > 0, ops.select(update_norm > 0, weight_norm / update_norm, one), one
    )
    trust = ops.Minimum()(ops.Maximum()(trust, 0.0), 10.0)
    next_weight = weight - trust * rate * update
    ops.assign(weight, next_weight)
    ops.assign(mean, next_mean)
    ops.assign(variance, next_variance)
    return next_weight


class Lamb(nn.Optimizer):
    """Adam's update, scaled for each tensor by its norm over the update's norm."""

    def __init__(self, weights: Sequence[Parameter], learning_rate: float) -> None:
        super().__init__(learning_rate, weights)
        self.beta1 = Tensor([0.9], ms.float32)
        self.beta2 = Tensor([0.999], ms.float32)
        self.epsilon = Tensor([1e-6], ms.float32)
        self.means = self.parameters.clone("lamb_m", "zeros")
        self.variances = self.parameters.clone("lamb_v", "zeros")

    def construct(self, gradients: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
        rate = self.get_lr()
        self.assignadd(self.global_step, self.global_step_increase_tensor)
        step = ops.cast(self.global_step, ms.float32)
        update = ops.partial(lamb_op, self.beta1, self.beta2, self.epsilon, step, rate)
        return self.hyper_map(update, self._parameters, self.means, self.variances, gradients)
