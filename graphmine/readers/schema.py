"""Message classes for the schemas in `proto/`."""

from functools import cache
from importlib.resources import files
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory


@cache
def message(schema: str, name: str) -> Any:
    """Return the class of the message `name` in `proto/<schema>.proto`."""
    descriptor = _pool(schema).FindMessageTypeByName(f"graphmine.{schema}.{name}")
    return message_factory.GetMessageClass(descriptor)


@cache
def _pool(schema: str) -> descriptor_pool.DescriptorPool:
    pool = descriptor_pool.DescriptorPool()
    bindings = (files("graphmine.readers") / "schemas" / f"{schema}.binpb").read_bytes()
    for file in descriptor_pb2.FileDescriptorSet.FromString(bindings).file:
        pool.Add(file)
    return pool
