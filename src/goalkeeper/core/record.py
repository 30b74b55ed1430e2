"""A dataclass without the start-up cost.

Importing `dataclasses` and `typing` would take longer than the rest of a hook. A `Record` is
declared and type-checked like a keyword-only dataclass. Its defaults must be immutable.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self, dataclass_transform
else:

    def dataclass_transform(**_):
        return lambda cls: cls


@dataclass_transform(kw_only_default=True)
class Record:
    def __init__(self, **fields: Any) -> None:
        self.__dict__.update(fields)

    def replace(self, **fields: Any) -> Self:
        return type(self)(**{**self.__dict__, **fields})

    def fields(self) -> dict[str, Any]:
        """Every declared field with its value, defaults included."""
        return {name: getattr(self, name) for name in type(self).__annotations__}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.fields() == other.fields()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in self.__dict__.items())})"
