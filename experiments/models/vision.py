"""Image classifiers: LeNet-5, AlexNet, ResNet-50 and MobileNetV2."""

from mindspore import Tensor, nn, ops

CLASSES = 10


def conv(inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1) -> nn.Conv2d:
    """Return a convolution that pads its input."""
    return nn.Conv2d(inputs, outputs, kernel, stride=stride, pad_mode="same", group=groups)


class LeNet5(nn.Cell):
    """For 1 × 32 × 32 images."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(1, 6, 5, pad_mode="valid")
        self.conv2 = nn.Conv2d(6, 16, 5, pad_mode="valid")
        self.fc1 = nn.Dense(400, 120)
        self.fc2 = nn.Dense(120, 84)
        self.fc3 = nn.Dense(84, CLASSES)
        self.relu = nn.ReLU()
        self.max_pool2d = nn.MaxPool2d(2, 2)
        self.flatten = nn.Flatten()

    def construct(self, x: Tensor) -> Tensor:
        x = self.max_pool2d(self.relu(self.conv1(x)))
        x = self.max_pool2d(self.relu(self.conv2(x)))
        x = self.flatten(x)
        x = self.relu(self.fc1(x))
        x = self.relu(self.fc2(x))
        return self.fc3(x)


class AlexNet(nn.Cell):
    """For 3 × 227 × 227 images."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, 6, 11, stride=4, pad_mode="valid")
        self.conv2 = conv(6, 16, 5)
        self.conv3 = conv(16, 24, 3)
        self.conv4 = conv(24, 24, 3)
        self.conv5 = conv(24, 16, 3)
        self.relu = nn.ReLU()
        self.max_pool2d = nn.MaxPool2d(3, 2)
        self.flatten = nn.Flatten()
        self.fc1 = nn.Dense(576, 64)
        self.fc2 = nn.Dense(64, 64)
        self.fc3 = nn.Dense(64, CLASSES)

    def construct(self, x: Tensor) -> Tensor:
        x = self.max_pool2d(self.relu(self.conv1(x)))
        x = self.max_pool2d(self.relu(self.conv2(x)))
        x = self.relu(self.conv3(x))
        x = self.relu(self.conv4(x))
        x = self.max_pool2d(self.relu(self.conv5(x)))
        x = self.flatten(x)
        x = self.relu(self.fc1(x))
        x = self.relu(self.fc2(x))
        return self.fc3(x)


class ResidualBlock(nn.Cell):
    """A bottleneck block. Its shortcut is a projection where the shape changes."""

    def __init__(self, inputs: int, outputs: int, stride: int) -> None:
        super().__init__()
        width = outputs // 4
        self.conv1 = conv(inputs, width, 1)
        self.bn1 = nn.BatchNorm2d(width)
        self.conv2 = conv(width, width, 3, stride)
        self.bn2 = nn.BatchNorm2d(width)
        self.conv3 = conv(width, outputs, 1)
        self.bn3 = nn.BatchNorm2d(outputs)
        self.relu = nn.ReLU()
        self.down_sample = stride != 1 or inputs != outputs
        if self.down_sample:
            projection = [conv(inputs, outputs, 1, stride), nn.BatchNorm2d(outputs)]
            self.down_sample_layer = nn.SequentialCell(projection)

    def construct(self, x: Tensor) -> Tensor:
        shortcut = x
        out = self.relu(self.bn1(self.conv1(x)))
        out = self.relu(self.bn2(self.conv2(out)))
        out = self.bn3(self.conv3(out))
        if self.down_sample:
            shortcut = self.down_sample_layer(shortcut)
        return self.relu(out + shortcut)


def residual_stage(blocks: int, inputs: int, outputs: int, stride: int) -> nn.SequentialCell:
    """Return a run of blocks, of which only the first changes the shape."""
    first = ResidualBlock(inputs, outputs, stride)
    rest = [ResidualBlock(outputs, outputs, 1) for _ in range(blocks - 1)]
    return nn.SequentialCell([first, *rest])


class ResNet(nn.Cell):
    """ResNet-50, at one sixteenth of its width."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = conv(3, 4, 7, 2)
        self.bn1 = nn.BatchNorm2d(4)
        self.relu = ops.ReLU()
        self.maxpool = nn.MaxPool2d(3, 2, pad_mode="same")
        self.layer1 = residual_stage(3, 4, 16, 1)
        self.layer2 = residual_stage(4, 16, 32, 2)
        self.layer3 = residual_stage(6, 32, 64, 2)
        self.layer4 = residual_stage(3, 64, 128, 2)
        self.mean = ops.ReduceMean(keep_dims=True)
        self.flatten = nn.Flatten()
        self.end_point = nn.Dense(128, CLASSES)

    def construct(self, x: Tensor) -> Tensor:
        x = self.maxpool(self.relu(self.bn1(self.conv1(x))))
        x = self.layer4(self.layer3(self.layer2(self.layer1(x))))
        return self.end_point(self.flatten(self.mean(x, (2, 3))))


class ConvBNReLU(nn.Cell):
    """Convolution, batch normalisation and ReLU6."""

    def __init__(
        self, inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1
    ) -> None:
        super().__init__()
        self.features = nn.SequentialCell(
            [conv(inputs, outputs, kernel, stride, groups), nn.BatchNorm2d(outputs), nn.ReLU6()]
        )

    def construct(self, x: Tensor) -> Tensor:
        return self.features(x)


class InvertedResidual(nn.Cell):
    """Expand, convolve each channel, project. It has a shortcut where the shape stays."""

    def __init__(self, inputs: int, outputs: int, stride: int, expansion: int) -> None:
        super().__init__()
        hidden = inputs * expansion
        self.use_res_connect = stride == 1 and inputs == outputs
        layers = [ConvBNReLU(inputs, hidden, 1)] if expansion != 1 else []
        layers.append(ConvBNReLU(hidden, hidden, 3, stride, groups=hidden))
        self.conv = nn.SequentialCell([*layers, conv(hidden, outputs, 1), nn.BatchNorm2d(outputs)])

    def construct(self, x: Tensor) -> Tensor:
        y = self.conv(x)
        if self.use_res_connect:
            return x + y
        return y


# Expansion, output channels, number of blocks, and the stride of the first block.
MOBILENET_STAGES = (
    (1, 2, 1, 1),
    (6, 3, 2, 2),
    (6, 4, 3, 2),
    (6, 8, 4, 2),
    (6, 12, 3, 1),
    (6, 20, 3, 2),
    (6, 40, 1, 1),
)


class MobileNetV2(nn.Cell):
    """MobileNetV2, at one eighth of its width."""

    def __init__(self) -> None:
        super().__init__()
        width = 4
        layers: list[nn.Cell] = [ConvBNReLU(3, width, 3, 2)]
        for expansion, outputs, blocks, stride in MOBILENET_STAGES:
            for block in range(blocks):
                layers.append(InvertedResidual(width, outputs, 1 if block else stride, expansion))
                width = outputs
        self.features = nn.SequentialCell([*layers, ConvBNReLU(width, 160, 1)])
        self.mean = ops.ReduceMean()
        self.head = nn.Dense(160, CLASSES)

    def construct(self, x: Tensor) -> Tensor:
        return self.head(self.mean(self.features(x), (2, 3)))
