"""What a cohort's notes say of its past: its study, whatever its folder is called, and its correction."""

import re
from collections.abc import Iterable

from pysepsis.cohort import Cohort
from pysepsis.errors import listing

CORRECTED = "Co-normalised by COCONUT"
ACCESSION = re.compile(r"GSE\d+|E[-_]?(?:MTAB|MEXP|TABM)[-_]?\d+", re.IGNORECASE)
_NOTE = re.compile(r"The samples are from (\S+)\.")
_UNNAMED = re.compile(r"(cohorts?|data|expression)( \(\d+\))*")


def origin_notes(cohort: Cohort) -> tuple[str, ...]:
    """A cohort's notes, with the accessions in its name added so that they outlive the name."""
    return (*cohort.notes, *(note for note in accession_notes([cohort.name]) if note not in cohort.notes))


def accession_notes(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(f"The samples are from {found}." for text in texts for found in ACCESSION.findall(text))


def origins(cohort: Cohort) -> list[str]:
    """The accessions that its notes record."""
    return [found[1] for note in cohort.notes if (found := _NOTE.fullmatch(note))]


def correction_cautions(cohorts: Iterable[Cohort]) -> list[str]:
    """For a held-out figure on cohorts whose co-normalisation saw some of their labels."""
    corrected = [one.name for one in cohorts if any(note.startswith(CORRECTED) for note in one.notes)]
    return [
        f"Co-normalisation saw which samples are controls in {listing(corrected, 4)}. If these are the same "
        "controls, the held-out figures are optimistic: give the uncorrected cohorts."
    ] * bool(corrected)


def is_unnamed(name: str) -> bool:
    """Every table that comes without a name gets one of these, so they identify nothing."""
    return bool(_UNNAMED.fullmatch(name))
