"""Let commands share a group of options, which typer cannot do by itself."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any, NamedTuple


class Group(NamedTuple):
    """Annotates a parameter that stands for the options of `build`, and takes what it returns."""

    build: Callable[..., Any]


def with_groups(command: Callable[..., Any]) -> Callable[..., Any]:
    builders: dict[str, Callable[..., Any]] = {}
    parameters: list[Parameter] = []
    for name, parameter in signature(command).parameters.items():
        group = getattr(parameter.annotation, "__metadata__", [None])[0]
        if isinstance(group, Group):
            builders[name] = with_groups(group.build)
            parameters += signature(builders[name]).parameters.values()
        else:
            parameters.append(parameter)

    @wraps(command)
    def run(**options: Any) -> Any:
        built = {
            name: build(**{key: options.pop(key) for key in signature(build).parameters})
            for name, build in builders.items()
        }
        return command(**options, **built)

    flat = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in parameters]
    run.__signature__ = Signature(flat)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return run
