"""Options that several commands share, and that reach a command as one object."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any

Command = Callable[..., None]


def options_of(
    source: Callable[..., Any], described: Mapping[str, Any] | None = None
) -> list[inspect.Parameter]:
    """The named parameters of a function or dataclass, or those to which `described` gives a typer option."""
    options = []
    for name, parameter in inspect.signature(source).parameters.items():
        if parameter.kind is not parameter.VAR_KEYWORD and (described is None or name in described):
            kind = (
                parameter.annotation
                if described is None
                else Annotated[parameter.annotation, described[name]]
            )
            options.append(parameter.replace(annotation=kind, kind=parameter.KEYWORD_ONLY))
    return options


def option_group(
    name: str, build: Callable[..., Any], options: Sequence[inspect.Parameter]
) -> Callable[[Command], Command]:
    """Replace a command's parameter `name` by `options`, from whose values `build` makes it."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**values: Any) -> None:
            group = build(**{option.name: values.pop(option.name) for option in options})
            command(**values, **{name: group})

        own = [
            parameter
            for parameter in inspect.signature(command).parameters.values()
            if parameter.name != name
        ]
        run.__signature__ = inspect.Signature([*own, *options])  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *options)}
        return run

    return decorate
