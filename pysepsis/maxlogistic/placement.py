"""How a cohort's values reach a model's own, and whether its cut-off holds then.

`logs` is the cohort's samples × the model's genes, in log2.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from pysepsis.errors import InputError, check_choice, listing
from pysepsis.maxlogistic.sites import Shift, Site


class OffScaleError(InputError):
    """Values that the model cannot have been meant for."""


class Placement(NamedTuple):
    """The cut-off never holds for `strays`, which are far out of range, or `foreign` samples, of no site."""

    shift: Shift
    calls: bool
    strays: np.ndarray
    foreign: np.ndarray


def by_reference(
    name: str, logs: pd.DataFrame, sites: Sequence[Site], shift: Shift, calls: bool
) -> Placement:
    """`shift` is the one that fits the reference."""
    moved = shift.apply(logs.to_numpy())
    far = np.logical_and.reduce([site.far((moved - site.shift.offset) / site.shift.gain) for site in sites])
    strays = np.asarray(far.any(axis=1))
    if strays.mean() > 0.5:
        raise InputError(
            f"{name} and its `reference` lie far apart in {listing(logs.columns[far.any(axis=0)])}. "
            "Give a reference from the same assay, on the same `scale`."
        )
    return Placement(shift, calls, strays, np.zeros_like(strays))


def by_site(
    name: str, logs: pd.DataFrame, sites: Sequence[Site], scale: str, local: bool, stated: str | None
) -> Placement:
    """At the `stated` site, or else the one that owns most samples. `scale` and `local` are the model's."""

    def off_scale(site: Site, gene: np.intp) -> OffScaleError:
        shown = np.array([np.nanmedian(values[:, gene]), site.low[gene], site.high[gene]])
        median, low, high = np.exp2(shown) if scale == "linear" else shown
        return OffScaleError(
            f"{name} is far outside the model's scale: its median {logs.columns[int(gene)]} is {median:.3g}, "
            f"and the {scale} values of {site.name} ran from {low:.3g} to {high:.3g}. Check its `scale`, "
            "give a `reference` from its site, or adapt the model with `validate_model`."
        )

    values, named = logs.to_numpy(), {site.name: site for site in sites}
    if stated is not None:
        check_choice("site", stated, named)
    # A cohort's name shows nothing: many a file is called data.csv.
    vouched = local or stated is not None
    home = max(sites, key=lambda site: site.owns(logs).sum()) if stated is None else named[stated]
    foreign = ~(home.owns(logs) | vouched)
    if foreign.all():
        far = np.logical_and.reduce([site.far(values) for site in sites])
        if far.mean() > 0.5:
            raise off_scale(sites[0], far.sum(axis=0).argmax())
        return Placement(Shift.none(values.shape[1]), False, ~foreign, foreign)
    far, displaced = home.far(values), home.displaced(values)
    if far.any(axis=1).mean() > 0.5:
        raise off_scale(home, far.sum(axis=0).argmax())
    if displaced.any() and vouched:
        raise off_scale(home, displaced.argmax())
    return Placement(home.shift, True, np.asarray(far.any(axis=1)), foreign)
