"""ONNX Runtime's exception classes. Each is a `muntin.Error` too, and has its `code`."""

from muntin._engine import Error


class Fail(Error):
    """A run was cancelled, or something has no class of its own."""


class InvalidArgument(Error):
    """A call broke a rule, or its inputs do not suit the model."""


class NoSuchFile(Error):
    """A file could not be read."""


class InvalidProtobuf(Error):
    """A file is no model."""


class InvalidGraph(Error):
    """A model contradicts itself."""


class NotImplemented(Error):
    """It is valid, but beyond Muntin."""


class RuntimeException(Error):
    """Memory ran out."""


class EPFail(Error):
    """The GPU or its driver failed."""


class EngineError(Error):
    """Never raised, but callers catch it."""


class ModelLoaded(Error):
    """Never raised, but callers catch it."""


class NoModel(Error):
    """Never raised, but callers catch it."""


class NotFound(Error):
    """Never raised, but callers catch it."""
