"""An experiment's settings, from conf/experiments/, and the methods that they name."""

import hashlib
import inspect
import marshal
from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from importlib.resources import files
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, ClassVar, Literal, Self

import yaml
from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeInt, PositiveInt, ValidationError

from molehunt.errors import InputError
from molehunt.learn.augment import AUGMENTERS, Augmenter, make_augmenter
from molehunt.learn.detect import DETECTORS, make_detector
from molehunt.learn.estimators import Estimator, configured
from molehunt.learn.tuning import Space, search_space, unpinned
from molehunt.settings import Listed, Section, merge, parse_override, read_config

Kind = Literal["augmenter", "detector"]
Distinct = AfterValidator(lambda items: list(dict.fromkeys(items)))
Names = Annotated[list[str], Listed, Distinct]
OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, int | float) else value)
NONE = "none"  # In a list of augmenters, or of attacks.


def _known(names: Collection[str], also: Collection[str] = ()) -> Collection[str]:
    for name in names:
        if ":" not in name and name not in {*AUGMENTERS, *DETECTORS, *also}:
            raise ValueError(f"there is no method named {name}")
    return names


def _last_kind(entry: dict[str, Any]) -> dict[str, Any]:
    """Plans are merged key by key, and a `uniform` laid over a `log` must replace it."""
    replaced = [key for key in entry if key in ("choice", "log", "uniform")][:-1]
    return {key: value for key, value in entry.items() if key not in replaced}


Known = AfterValidator(_known)
KnownOrNone = AfterValidator(lambda names: _known(names, also=[NONE]))
ParamsByMethod = Annotated[dict[str, dict[str, Any]], Known]
TrialsByMethod = Annotated[dict[str, PositiveInt], Known]
Range = Annotated[dict[str, Any], AfterValidator(_last_kind)]


class Method(Section):
    """One of molehunt's by name, or anyone's as `module:Class`."""

    kind: Kind
    name: str
    params: dict[str, Any] = Field(default_factory=dict)
    trials: PositiveInt = 1
    space: Space = Field(default_factory=dict)

    def __str__(self) -> str:
        return self.name

    def at(self, params: Mapping[str, Any]) -> "Method":
        """With those settings too, and nothing left to search."""
        return Method(kind=self.kind, name=self.name, params=self.params | dict(params))

    def make(self, seed: int = 0, **params: Any) -> Any:
        """A new one, not fitted."""
        makers = {"augmenter": make_augmenter, "detector": make_detector}
        method = self._imported() if ":" in self.name else makers[self.kind](self.name)
        seeded = {"random_state": seed} if "random_state" in method.get_params() else {}
        method = configured(method, f"{self.name} {self.kind}", seeded | self.params | params)
        if isinstance(method, Estimator):
            method.check_params()
        return method

    def identity(self) -> list[Any]:
        """Changes with its settings, its defaults and its source file."""
        method = self.make()
        defaults = {key: value for key, value in method.get_params().items() if not callable(value)}
        search = [self.trials, self.space] if self.trials > 1 else None
        return [self.name, defaults, self.params, search, hashlib.sha256(_source(type(method))).hexdigest()]

    def _imported(self) -> Any:
        try:
            method = resolve_name(self.name)()
        except (ImportError, AttributeError, ValueError, TypeError) as failure:
            raise InputError(
                f"Cannot make the {self.kind} {self.name} ({failure}): name a class that needs no "
                "arguments as module:Class, with its folder on PYTHONPATH."
            ) from None
        if self.kind == "augmenter" and not isinstance(method, Augmenter):
            raise InputError(f"{self.name} is no augmenter: subclass molehunt.learn.augment.Augmenter.")
        if self.kind == "detector" and not all(hasattr(method, to) for to in ("get_params", "predict_proba")):
            raise InputError(f"{self.name} is no detector: give a classifier with predict_proba.")
        return method


def _source(cls: type) -> bytes:
    try:
        return Path(inspect.getfile(cls)).read_bytes()
    except (OSError, TypeError):  # A notebook's class has no file.
        return marshal.dumps([part.__code__ for part in vars(cls).values() if inspect.isfunction(part)], 2)


class Plan(Section):
    """What every experiment's file holds. A study adds its own fields."""

    name: ClassVar[str]

    seeds: Annotated[list[NonNegativeInt], OneOrMore, Listed, Distinct, Field(min_length=1)]
    params: ParamsByMethod = Field(default_factory=dict)
    trials: TrialsByMethod = Field(default_factory=dict)
    spaces: Annotated[dict[str, dict[str, Range]], Known] = Field(default_factory=dict)
    # By table, row and figure.
    published: dict[str, dict[str, dict[str, float]]] = Field(default_factory=dict)

    @classmethod
    def load(cls, quick: bool = False, file: Path | None = None, overrides: Sequence[str] = ()) -> Self:
        """The shipped plan, then its `quick:` section, then the user's file, then each KEY=VALUE."""
        shipped = yaml.safe_load((files("molehunt.conf") / "experiments" / f"{cls.name}.yaml").read_bytes())
        layers: list[Mapping[str, Any]] = []
        for content in (shipped, read_config(file) if file else {}):
            preset = content.pop("quick", None)
            layers += [content, preset] if quick and isinstance(preset, dict) else [content]
        try:
            return cls.model_validate(reduce(merge, [*layers, *map(parse_override, overrides)]))
        except ValidationError as invalid:
            fault = invalid.errors()[0]
            key = ".".join(map(str, fault["loc"]))
            if fault["type"] == "extra_forbidden":
                raise InputError(
                    f"{cls.name} has no key {key}: it has {', '.join(cls.model_fields)}."
                ) from None
            cause = fault["msg"].removeprefix("Value error, ")
            subject = f"{key} cannot be {fault['input']!r}" if key else "plan does not hold together"
            raise InputError(f"{cls.name}'s {subject}: {cause}.") from None

    def method(self, kind: Kind, name: str) -> Method:
        trials = self.trials.get(name, 1)
        space = self.spaces.get(name) or search_space(f"{kind}s", name)
        if trials > 1 and not space:
            raise InputError(f"{name} has nothing to tune: give it ranges under `spaces`, or one trial.")
        params = self.params.get(name, {})
        # Made now, since a mistake would otherwise surface hours into the run.
        space = unpinned(space, params, Method(kind=kind, name=name, params=params).make())
        return Method(kind=kind, name=name, params=params, trials=trials, space=space)
