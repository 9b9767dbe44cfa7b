"""The base of every value that tells a step what to do."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    ValidationError,
    model_validator,
)

from clustering_core.problems import Problem
from clustering_core.wording import quote

MOST_SETTINGS = 200


def _stop_at_first_fault(schema: object) -> None:
    """By default pydantic reports every bad entry of a list, and a million take gigabytes."""
    if isinstance(schema, dict):
        if schema.get("type") in ("list", "tuple", "set", "frozenset", "dict"):
            schema["fail_fast"] = True
        schema = list(schema.values())
    if isinstance(schema, list):
        for part in schema:
            _stop_at_first_fault(part)


def omitted_at(default: Any, **options: Any) -> Any:
    """A field that is not written while it has its default, so that adding one changes no file."""
    return Field(default=default, exclude_if=lambda value: value == default, **options)


class Settings(BaseModel):
    """Immutable, validated and JSON-serialisable. Holds names, never positions or data.

    A field's `title` is its label and its `description` its help, in every interface.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> Any:
        schema = handler(source)
        _stop_at_first_fault(schema)
        return schema

    @model_validator(mode="before")
    @classmethod
    def _few_unknown(cls, values: Any) -> Any:
        """pydantic can't be told to stop at the first unknown name."""
        if isinstance(values, dict) and len(values) > MOST_SETTINGS:
            raise ValueError("there are far too many settings")
        return values

    @classmethod
    def of(cls, /, **values: Any) -> Self:
        """Build from what a user gave; a wrong value raises `Problem`."""
        with cls._checking():
            return cls.model_validate(values)

    def changed(self, /, **values: Any) -> Self:
        """A validated copy. pydantic's `model_copy` would skip validation."""
        return self.of(**{**dict(self), **values})

    @property
    def key(self) -> str:
        """The same for equal settings; a part of cache keys."""
        return self.model_dump_json()

    @classmethod
    @contextmanager
    def _checking(cls) -> Iterator[None]:
        try:
            yield
        except ValidationError as error:
            first = error.errors(include_url=False)[0]
            name = str(first["loc"][-1]) if first["loc"] else ""
            reason = first["msg"].removeprefix("Value error, ").replace("Input should", "it must")
            if first["type"] == "extra_forbidden":
                message = f"There is no setting called {quote(name)}."
                if len(first["loc"]) == 1:
                    known = ", ".join(field for field in cls.model_fields if field != "name")
                    message += f" Choose from: {known}."
            elif name and first["type"] != "missing":
                message = (
                    f"{quote(first['input'])} can't be used for {cls._called(name)}: {reason}."
                )
            else:
                message = f"{name}: {reason}" if name else reason
            raise Problem("bad_setting", message) from None

    @classmethod
    def _called(cls, name: str) -> str:
        """A field in words that both its control and its keyword show, or else its control."""
        field = cls.model_fields.get(name)
        title, words = (field and field.title) or "", name.replace("_", " ")
        return quote(title) if title and words not in re.findall(r"\w+", title.lower()) else words
