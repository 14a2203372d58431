"""Training steps of six well-known networks, for MindSpore 2.x.

Only the topology matters, so each network has its full depth and tiny widths. Class and attribute
names become the scopes of the compiled graph: renaming one changes the files in `graphs/`.
"""

from collections.abc import Callable

from . import training

STEPS: dict[str, Callable[[], training.Step]] = {
    "lenet": training.lenet,
    "alexnet": training.alexnet,
    "resnet50": training.resnet50,
    "mobilenetv2": training.mobilenetv2,
    "bert_finetune": training.bert_finetune,
    "bert_pretrain": training.bert_pretrain,
}
