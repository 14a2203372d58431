"""What the table says about one operator type."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import Enum, Flag, auto

from graphmine.ir.table.flops.rule import Rule
from graphmine.ir.values import Attrs


class Dialect(Enum):
    """A set of operator types. ONNX and MindSpore use some names for different operators."""

    MINDSPORE = auto()
    ONNX = auto()  # with onnxruntime's contributed operators
    ATEN = auto()


class Kind(Enum):
    """What an operator does. Only `PRODUCTS`, calls and `UNKNOWN` can hold a matrix product."""

    PRODUCT = auto()  # also attention, recurrent layers, and the gradients of all these
    CONVOLUTION = auto()
    REDUCTION = auto()  # also running sums and sorting
    NORMALISATION = auto()  # also softmax
    POOLING = auto()  # also resizing and resampling
    LOSS = auto()
    ELEMENTWISE = auto()
    CAST = auto()  # also quantising
    VIEW = auto()  # shares its operand's memory
    COPY = auto()  # moves elements: concatenation, gathering, padding, tiling, scattering
    SIZE = auto()  # reads a size, or computes with plain numbers
    FILL = auto()  # ranges, zeros, random numbers
    COMMUNICATION = auto()
    UPDATE = auto()  # an optimizer's step
    ASSIGN = auto()  # sets a tensor or adds to it, in place. See also `Trait.IN_PLACE`
    PASS = auto()  # returns its first input
    ORDER = auto()  # returns nothing but an order
    PACK = auto()  # makes a tuple or a list
    UNPACK = auto()  # returns the item whose index is on port 1
    CLOSURE = auto()  # binds a function to some of its inputs
    SWITCH = auto()  # picks a function
    CALL = auto()  # runs a function once
    CONTROL = auto()  # runs a body any number of times
    OTHER = auto()
    UNKNOWN = auto()


BOOKKEEPING = frozenset({Kind.PASS, Kind.ORDER, Kind.PACK, Kind.UNPACK})  # `dataflow` sees through
PRODUCTS = frozenset({Kind.PRODUCT, Kind.CONVOLUTION})


class Trait(Flag):
    """What holds of some types, across kinds."""

    NONE = 0
    GRADIENT = auto()  # occurs only in a backward pass
    SUM = auto()  # adds its operands, and so may sum gradients
    VARIADIC = auto()  # takes any number of terms, perhaps as one tuple
    IDENTITY = auto()  # returns its operand's value
    TRANSPOSE = auto()
    SENDS = auto()  # hands a pipeline stage's result to the next stage
    LOADS = auto()  # MindSpore 2.x reads every weight through one
    THREADS_STATE = auto()  # takes a state on port 0, and returns the next
    COMMUTES = auto()  # its `DATA` operands may come in any order
    COMPARES = auto()  # so a stored operand is a bound, and is not trained
    SELECTS = auto()  # each element of the result is one of its operands'
    DEQUANTISES = auto()
    QUANTISES = auto()
    RANDOM = auto()  # draws its result anew in each run. Marked in ONNX, where results are computed
    IN_PLACE = auto()  # writes to its `WRITTEN` port. `aten.relu_` has this and stays elementwise
    SHAPE_ONLY = auto()  # reads the size and type of its first operand, but not its elements
    TAKES_BODIES = auto()  # names functions, and yet is no call: it has work of its own
    WRAPS = auto()  # runs the operator that its first argument names, on its own operands
    BRANCHES = auto()  # runs one of its bodies, once. Any other `CONTROL` is a loop
    COMMONPLACE = auto()  # turns up in every model
    SILENT = auto()  # says nothing about a pattern: bookkeeping, and copies that tools insert


class Port(Enum):
    """What an operator takes on one of its ports."""

    DATA = auto()
    WEIGHT = auto()  # a stored tensor that is read here is trained
    STATISTIC = auto()  # a running mean or variance
    SETTING = auto()  # axes, shapes, exponents, bounds, conditions, indices, masks, fixed tables
    SCALE = auto()  # a scale or zero point of quantisation
    SEED = auto()
    STATE = auto()  # an initial state, a cache, an optimizer's moment
    WRITTEN = auto()  # the variable that is updated or assigned


@dataclass(frozen=True, eq=False)
class Entry:
    """The facts about one operator type."""

    kind: Kind
    traits: Trait = Trait.NONE
    ports: tuple[Port, ...] = ()
    other_ports: Port = Port.DATA  # the role of all that follow `ports`
    arguments: tuple[str, ...] = ()  # for each of `ports`, its name if it is a list or optional
    gradient_of: tuple[str, ...] = ()  # forward types; in ATen, without their overloads
    flops: Rule | None = None  # counts multiply-accumulates

    def role(self, port: int) -> Port:
        """Return what the operator takes on `port`. Operands that have no order are data."""
        if port < 0:
            return Port.DATA
        return self.ports[port] if port < len(self.ports) else self.other_ports

    def with_arguments(self, attrs: Attrs) -> Entry:
        """Return the entry of an ATen operator with these attributes.

        Its ports count only the values that it reads. So an argument that is `None` has no port,
        and a list has one for each value in it. Both are among the attributes.
        """
        if not self.arguments:
            return self
        ports: list[Port] = []
        for role, name in zip(self.ports, self.arguments, strict=True):
            given = attrs.get(name, "%") if name else "%"
            items = given if isinstance(given, tuple | list) else [given]
            ports += [role for item in items if isinstance(item, str)]
        return replace(self, ports=tuple(ports), arguments=())
