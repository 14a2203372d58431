"""The graph of a PyTorch module or `ExportedProgram` that lives in this process.

torch writes the JSON that it would put in a `.pt2`, so the graph is that of the file.
"""

import contextlib
import io
import logging
from collections.abc import Iterator
from functools import partial
from types import TracebackType
from typing import Any

from graphmine.errors import GraphError, GraphmineError
from graphmine.ir.store import Store
from graphmine.ir.tensors import PIECE, TensorData
from graphmine.ir.values import TensorType
from graphmine.readers.borrowed import Absent, Borrowed
from graphmine.readers.pt2 import program

_SAMPLES = 256  # elements of a tensor that are watched for a change


def export(module: Any, inputs: tuple[Any, ...], named_inputs: dict[str, Any]) -> Any:
    """Return a module's `ExportedProgram`. For one on the meta device, the inputs go there too."""
    try:
        import torch
    except ImportError:
        raise GraphmineError("from_torch needs PyTorch: pip install torch") from None
    if not isinstance(module, torch.nn.Module):
        raise GraphError(f"expected a torch.nn.Module, not {type(module).__name__}")
    with _one_error(f"{type(module).__name__}: torch.export failed"):
        if {each.is_meta for each in module.parameters()} == {True}:
            inputs, named_inputs = torch.utils._pytree.tree_map_only(
                torch.Tensor, lambda each: each.to("meta"), (inputs, named_inputs)
            )
        return torch.export.export(module, inputs, named_inputs)


def read_program(exported: Any, name: str) -> Store:
    """Return the store of an `ExportedProgram`. Its tensors stay where they are."""
    from torch._export.serde.serialize import serialize

    with _one_error(f"{name}: torch cannot write the program"):
        text = serialize(
            exported,
            serialize_state_dict=False,
            serialize_constants=False,
            serialize_example_inputs=False,
        ).exported_program
    return program.read(text, partial(_data, {**exported.constants, **exported.state_dict}))


@contextlib.contextmanager
def _one_error(failure: str) -> Iterator[None]:
    """Raise torch's error as ours. Its logs, and the partial graph that it prints, are dropped."""
    disabled = logging.root.manager.disable
    logging.disable(max(disabled, logging.ERROR))
    try:
        with contextlib.redirect_stderr(io.StringIO()):
            yield
    except Exception as error:  # the module's own code runs, and may raise anything
        cause = next(iter(str(error).strip().splitlines()), "")
        error.__traceback__ = _outside_torch(error.__traceback__)
        raise GraphError(f"{failure}: {type(error).__name__}: {cause}") from error
    finally:
        logging.disable(disabled)


def _outside_torch(entry: TracebackType | None) -> TracebackType | None:
    """Return a traceback with only the frames of the model's own code. Torch's fill ten screens."""
    if entry is None:
        return None
    frame, rest = entry.tb_frame, _outside_torch(entry.tb_next)
    if frame.f_globals.get("__name__", "torch").partition(".")[0] in ("torch", "graphmine"):
        return rest
    return TracebackType(rest, frame, entry.tb_lasti, entry.tb_lineno)


def _data(tensors: dict[str, Any], name: str, _: TensorType, is_trained: bool) -> TensorData:
    import torch

    tensor: Any = tensors.get(name)
    is_plain = type(tensor) in (torch.Tensor, torch.nn.Parameter)
    if not is_plain or tensor.is_meta or tensor.is_quantized or tensor.layout != torch.strided:
        return Absent(is_trained)
    tensor = tensor.detach()
    return Borrowed(name, partial(_pieces, tensor), partial(_state, tensor), is_trained)


def _pieces(tensor: Any) -> Iterator[bytes]:
    return map(_as_bytes, tensor.reshape(-1).split(PIECE // tensor.element_size()))


def _state(tensor: Any) -> tuple[int, bytes]:
    """Return torch's count of writes, and some elements, as a write to `.data` is not counted."""
    sample = tensor.reshape(-1)[:: tensor.numel() // _SAMPLES + 1]
    return 0 if tensor.is_inference() else tensor._version, _as_bytes(sample)


def _as_bytes(flat: Any) -> bytes:
    import torch

    dense = torch.empty(len(flat), dtype=flat.dtype, device="cpu").copy_(flat)
    return dense.view(torch.uint8).numpy().tobytes() if len(flat) else b""
