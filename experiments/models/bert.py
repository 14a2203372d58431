"""BERT with its losses, for classification and for pre-training."""

import mindspore as ms
import numpy as np
from mindspore import Parameter, Tensor, nn, ops

BATCH = 2
LENGTH = 8  # tokens in a sequence
MASKED = 3  # of which pre-training hides so many
HIDDEN = 16
HEADS = 2
VOCABULARY = 32
DROPOUT = 0.1


def weight(name: str, *shape: int) -> Parameter:
    """Return a trainable tensor. Its values never reach the graph."""
    return Parameter(Tensor(np.zeros(shape, np.float32)), name=name)


class BertAttention(nn.Cell):
    """Multi-head attention."""

    def __init__(self) -> None:
        super().__init__()
        self.query_layer = nn.Dense(HIDDEN, HIDDEN)
        self.key_layer = nn.Dense(HIDDEN, HIDDEN)
        self.value_layer = nn.Dense(HIDDEN, HIDDEN)
        self.reshape = ops.Reshape()
        self.transpose = ops.Transpose()
        self.expand_dims = ops.ExpandDims()
        self.matmul_trans_b = ops.BatchMatMul(transpose_b=True)
        self.matmul = ops.BatchMatMul()
        self.softmax = nn.Softmax()
        self.dropout = nn.Dropout(p=DROPOUT)
        self.by_head = (BATCH, LENGTH, HEADS, HIDDEN // HEADS)
        self.by_token = (BATCH * LENGTH, HIDDEN)
        self.swap = (0, 2, 1, 3)
        self.scale = (HIDDEN // HEADS) ** -0.5

    def construct(self, x: Tensor, mask: Tensor) -> Tensor:
        query = self.transpose(self.reshape(self.query_layer(x), self.by_head), self.swap)
        key = self.transpose(self.reshape(self.key_layer(x), self.by_head), self.swap)
        value = self.transpose(self.reshape(self.value_layer(x), self.by_head), self.swap)
        scores = self.matmul_trans_b(query, key) * self.scale
        scores = scores + (1.0 - self.expand_dims(mask, 1)) * -10000.0
        weights = self.dropout(self.softmax(scores))
        return self.reshape(self.transpose(self.matmul(weights, value), self.swap), self.by_token)


class BertOutput(nn.Cell):
    """Project, add the shortcut, normalise."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.dense = nn.Dense(inputs, HIDDEN)
        self.dropout = nn.Dropout(p=DROPOUT)
        self.layernorm = nn.LayerNorm((HIDDEN,))

    def construct(self, hidden: Tensor, shortcut: Tensor) -> Tensor:
        return self.layernorm(shortcut + self.dropout(self.dense(hidden)))


class BertSelfAttention(nn.Cell):
    """The first half of an encoder layer."""

    def __init__(self) -> None:
        super().__init__()
        self.attention = BertAttention()
        self.output = BertOutput(HIDDEN)

    def construct(self, x: Tensor, mask: Tensor) -> Tensor:
        return self.output(self.attention(x, mask), x)


class BertEncoderCell(nn.Cell):
    """One encoder layer."""

    def __init__(self) -> None:
        super().__init__()
        self.attention = BertSelfAttention()
        self.intermediate = nn.Dense(HIDDEN, 4 * HIDDEN, activation="gelu")
        self.output = BertOutput(4 * HIDDEN)

    def construct(self, x: Tensor, mask: Tensor) -> Tensor:
        attended = self.attention(x, mask)
        return self.output(self.intermediate(attended), attended)


class BertTransformer(nn.Cell):
    """The stack of encoder layers."""

    def __init__(self, depth: int) -> None:
        super().__init__()
        self.layers = nn.CellList([BertEncoderCell() for _ in range(depth)])

    def construct(self, x: Tensor, mask: Tensor) -> Tensor:
        for layer in self.layers:
            x = layer(x, mask)
        return x


class BertEmbedding(nn.Cell):
    """Returns the embedded tokens and the table of words."""

    def __init__(self) -> None:
        super().__init__()
        self.table = weight("table", VOCABULARY, HIDDEN)
        self.type_table = weight("type_table", 2, HIDDEN)
        self.position = weight("position", 1, LENGTH, HIDDEN)
        self.gather = ops.Gather()
        self.reshape = ops.Reshape()
        self.layernorm = nn.LayerNorm((HIDDEN,))
        self.dropout = nn.Dropout(p=DROPOUT)
        self.by_token = (BATCH * LENGTH, HIDDEN)

    def construct(self, ids: Tensor, types: Tensor) -> tuple[Tensor, Tensor]:
        x = self.gather(self.table, ids, 0) + self.gather(self.type_table, types, 0) + self.position
        return self.dropout(self.layernorm(self.reshape(x, self.by_token))), self.table


class BertModel(nn.Cell):
    """Returns the encoded tokens, the pooled first token and the table of words."""

    def __init__(self, depth: int) -> None:
        super().__init__()
        self.embedding = BertEmbedding()
        self.bert_encoder = BertTransformer(depth)
        self.dense = nn.Dense(HIDDEN, HIDDEN, activation="tanh")
        self.reshape = ops.Reshape()
        self.cast = ops.Cast()
        self.slice = ops.StridedSlice()
        self.mask_shape = (BATCH, 1, LENGTH)
        self.by_sequence = (BATCH, LENGTH, HIDDEN)
        self.first_token = (BATCH, 1, HIDDEN)
        self.pooled_shape = (BATCH, HIDDEN)

    def construct(self, ids: Tensor, types: Tensor, mask: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        x, table = self.embedding(ids, types)
        x = self.bert_encoder(x, self.cast(self.reshape(mask, self.mask_shape), ms.float32))
        sequences = self.reshape(x, self.by_sequence)
        first = self.slice(sequences, (0, 0, 0), self.first_token, (1, 1, 1))
        return x, self.dense(self.reshape(first, self.pooled_shape)), table


class CrossEntropy(nn.Cell):
    """Softmax cross-entropy, from elementary operators."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.classes = classes
        self.onehot = ops.OneHot()
        self.on = Tensor(1.0, ms.float32)
        self.off = Tensor(0.0, ms.float32)
        self.log_softmax = ops.LogSoftmax()
        self.sum = ops.ReduceSum()
        self.mean = ops.ReduceMean()
        self.neg = ops.Neg()

    def construct(self, logits: Tensor, label: Tensor) -> Tensor:
        picked = self.log_softmax(logits) * self.onehot(label, self.classes, self.on, self.off)
        return self.mean(self.neg(self.sum(picked, -1)), -1)


class BertCLS(nn.Cell):
    """The loss of a two-way classifier on 12 layers."""

    def __init__(self) -> None:
        super().__init__()
        self.bert = BertModel(12)
        self.dropout = nn.Dropout(p=DROPOUT)
        self.dense_1 = nn.Dense(HIDDEN, 2)
        self.loss = CrossEntropy(2)

    def construct(self, ids: Tensor, types: Tensor, mask: Tensor, label: Tensor) -> Tensor:
        _, pooled, _ = self.bert(ids, types, mask)
        return self.loss(self.dense_1(self.dropout(pooled)), label)


class GetMaskedLMOutput(nn.Cell):
    """Scores every word at each masked position."""

    def __init__(self) -> None:
        super().__init__()
        self.gather = ops.Gather()
        self.dense = nn.Dense(HIDDEN, HIDDEN, activation="gelu")
        self.layernorm = nn.LayerNorm((HIDDEN,))
        self.matmul = ops.MatMul(transpose_b=True)
        self.output_bias = weight("output_bias", VOCABULARY)
        self.bias_add = ops.BiasAdd()

    def construct(self, x: Tensor, table: Tensor, positions: Tensor) -> Tensor:
        hidden = self.layernorm(self.dense(self.gather(x, positions, 0)))
        return self.bias_add(self.matmul(hidden, table), self.output_bias)


class BertPreTraining(nn.Cell):
    """The masked-word loss plus the next-sentence loss, on 24 layers."""

    def __init__(self) -> None:
        super().__init__()
        self.bert = BertModel(24)
        self.cls1 = GetMaskedLMOutput()
        self.cls2 = nn.Dense(HIDDEN, 2)
        self.mlm_loss = CrossEntropy(VOCABULARY)
        self.nsp_loss = CrossEntropy(2)

    def construct(
        self,
        ids: Tensor,
        types: Tensor,
        mask: Tensor,
        positions: Tensor,
        words: Tensor,
        follows: Tensor,
    ) -> Tensor:
        x, pooled, table = self.bert(ids, types, mask)
        word_loss = self.mlm_loss(self.cls1(x, table, positions), words)
        return word_loss + self.nsp_loss(self.cls2(pooled), follows)
