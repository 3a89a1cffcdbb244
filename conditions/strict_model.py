"""The base class and value types of all models that are read from YAML or JSON."""

from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

MAX_LEVEL_COUNT = 50

T = TypeVar("T")


class StrictModel(BaseModel):
    """An immutable model that rejects unknown keys and non-finite numbers."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def wrap_scalar(value: Any) -> Any:
    """Wrap a string or number in a list, and return any other value unchanged."""
    return [value] if isinstance(value, str | int | float) else value


def _validate_levels(values: tuple[T, ...]) -> tuple[T, ...]:
    if not 1 <= len(values) <= MAX_LEVEL_COUNT:
        raise ValueError(f"the list has {len(values)} values; specify between 1 and {MAX_LEVEL_COUNT}")
    if duplicates := [value for value in values if values.count(value) > 1]:
        raise ValueError(f"the list contains {str(duplicates[0])[:60]!r} twice; remove the duplicate")
    return values


# A non-empty list of unique values. A scalar is accepted as a list of length 1.
Levels = Annotated[tuple[T, ...], BeforeValidator(wrap_scalar), AfterValidator(_validate_levels)]
Length = Annotated[float, Field(gt=0, le=2000)]
Seconds = Annotated[float, Field(ge=0, le=3600)]
