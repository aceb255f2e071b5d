"""The settings of a ROC analysis, checked once for every way of asking for one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from pysepsis.errors import InputError, check_choice, check_range


@dataclass(frozen=True)
class RocOptions:
    """See `compare_auc` for the meaning of each."""

    engine: str | None = None
    method: str | None = None
    interval: str = "delong"
    level: float = 0.95
    reference: str | None = None
    adjust: str = "holm"
    margin: float | None = None
    partial: Sequence[float] | None = None
    focus: str = "specificity"
    smooth: str | None = None
    resamples: int = 2000
    seed: int = 0
    power: float | None = None
    added_value: bool = False
    youden: bool = False
    sensitivity: float | None = None
    specificity: float | None = None
    threshold: float | None = None
    prevalence: float | None = None

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> RocOptions:
        """The options among a public function's arguments."""
        return cls(**{field.name: arguments[field.name] for field in fields(cls) if field.name in arguments})

    def __post_init__(self) -> None:
        if self.engine is not None:
            engine = {"proc": "pROC"}.get(str(self.engine).lower(), self.engine)
            check_choice("engine", engine, ("pROC", "native"))
            object.__setattr__(self, "engine", engine)
        if self.method is None:
            object.__setattr__(self, "method", "bootstrap" if self.reshaped else "delong")
        check_choice("method", self.method, ("delong", "bootstrap", "venkatraman"))
        check_choice("interval", self.interval, ("delong", "logit"))
        check_choice("adjust", self.adjust, ("holm", "bh", "bonferroni", "none"))
        check_choice("focus", self.focus, ("specificity", "sensitivity"))
        if self.smooth is not None:
            check_choice("smooth", self.smooth, ("binormal", "density"))
        check_range("resamples", self.resamples, 100, 1_000_000)
        check_range("seed", self.seed, 0, 2**31 - 1)
        for name in ("level", "margin", "power", "prevalence"):
            check_share(name, getattr(self, name))
        for name in ("sensitivity", "specificity"):
            if getattr(self, name) is not None:
                check_range(name, getattr(self, name), 0, 1)
        if self.partial is not None:
            bounds = tuple(sorted(self.partial)) if hasattr(self.partial, "__len__") else ()
            if len(bounds) != 2 or not 0 <= bounds[0] < bounds[1] <= 1:
                raise InputError("`partial` takes two different numbers between 0 and 1, such as 0.8 and 1.")
            object.__setattr__(self, "partial", bounds)
        self._check_combination()

    @property
    def reshaped(self) -> bool:
        """Whether the area is something other than the whole of the empirical curve."""
        return self.partial is not None or self.smooth is not None

    @property
    def needs_proc(self) -> str | None:
        """The option that only pROC can serve, if one is set."""
        for name in ("partial", "smooth", "power"):
            if getattr(self, name) is not None:
                return f"`{name}`"
        return None if self.method == "delong" else f'`method="{self.method}"`'

    def _check_combination(self) -> None:
        if self.reshaped and self.method != "bootstrap":
            raise InputError(
                'A partial or smoothed AUC is tested by the bootstrap. Use `method="bootstrap"`.'
            )
        if self.power is not None and self.method != "delong":
            raise InputError(
                "`power` is worked out for DeLong's test of the whole AUC. Ask for it by itself."
            )
        if self.interval == "logit" and self.method == "bootstrap":
            raise InputError("The bootstrap brings its own interval. Leave out `interval`.")
        if self.needs_proc and self.engine == "native":
            raise InputError(f'{self.needs_proc} comes from pROC. Leave out `engine="native"`.')


def check_share(argument: str, value: float | None) -> None:
    if value is not None and not 0 < value < 1:
        raise InputError(
            f"`{argument}` is {value}; give it as a share above 0 and below 1, not a percentage."
        )
