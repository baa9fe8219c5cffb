"""The places that a user asks about: coordinates, a station's id, or a table of either."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from daycast.points.places_table import read_lines, rows_of
from daycast_core.coordinates import likely_slip
from daycast_core.errors import DaycastError
from daycast_core.frames.reader import Frames
from daycast_core.reports.reader import as_frame, read_reports
from daycast_core.spelling import nearest_names
from daycast_core.store import Store
from daycast_core.times import parse_time

MOST_PLACES = 10_000
_STATION_DAYS = 7
_MOST_NAMED = 10
_DEGREES = re.compile(r"([-+]?[0-9]*\.?[0-9]+(?:E[-+]?[0-9]+)?) ?°? ?([NSEW]?)")
_FILE_NAME = re.compile(r".*\.(csv|tsv|txt|xlsx?|ods)", re.IGNORECASE)

type Places = str | PathLike[str] | pd.DataFrame | Sequence[float] | Sequence[str | Sequence[float]]


@dataclass(frozen=True)
class Place:
    name: str
    latitude: float
    longitude: float
    row: int
    column: int
    """Of the region's 1 km grid."""


@dataclass(frozen=True)
class Gazetteer:
    store: Store

    def find(self, places: Places) -> list[Place]:
        if isinstance(places, pd.DataFrame):
            text = places.to_csv(index=any(places.index.names))
            return self._from_lines(text.splitlines(keepends=True), "the table of places")
        if isinstance(places, PathLike) or (isinstance(places, str) and _FILE_NAME.fullmatch(places)):
            return self.from_file(Path(places).expanduser())
        if isinstance(places, str) or all(isinstance(each, Real) for each in places):
            return [self._one(places)]
        _check_count(len(places), "the list")
        return list(map(self._one, places))

    def from_words(self, words: Sequence[str]) -> Place:
        parts = [part for word in words for part in word.replace(",", " ").split()]
        if len(parts) == 1:
            return self._station(parts[0], parts[0].upper())
        if len(parts) != 2 or parts[0].isalpha():
            raise DaycastError(
                "give a latitude and a longitude, such as 41.5 -93.6, a station's id, such as KDSM, or a CSV of places"
            )
        return self._at(" ".join(parts), *parts)

    def from_file(self, path: Path) -> list[Place]:
        return self._from_lines(read_lines(path), path)

    def _one(self, place: Any) -> Place:
        return self.from_words(list(map(str, np.ravel(place))))

    def _from_lines(self, lines: list[str], source: object) -> list[Place]:
        rows = list(islice(rows_of(lines, source), MOST_PLACES + 1))
        _check_count(len(rows), source)
        places, problems = [], {}
        for line, row in rows:
            try:
                places.append(self._from_row(row))
            except DaycastError as error:
                problems[line] = error
                if len(problems) > _MOST_NAMED:
                    break
        if problems:
            first, *others = problems
            more = " and perhaps more" * (len(problems) > _MOST_NAMED)
            also = f" (also check line{'s' * (len(others) > 1)} {', '.join(map(str, others))}{more})" * bool(others)
            raise DaycastError(f"{source}, line {first}: {problems[first]}{also}")
        return places

    def _from_row(self, row: dict[str, str]) -> Place:
        latitude, longitude, station = (row.get(key, "") for key in ("latitude", "longitude", "station"))
        name = row.get("name") or station or f"{latitude} {longitude}"
        return (
            self._station(station, name)
            if station and not latitude + longitude
            else self._at(name, latitude, longitude)
        )

    def _at(self, name: str, latitude_text: str, longitude_text: str) -> Place:
        latitude, longitude = _degrees("latitude", latitude_text, "NS"), _degrees("longitude", longitude_text, "EW")
        if not abs(latitude) <= 90:
            raise DaycastError(f"the latitude {latitude:g} is not within 90 degrees; latitude comes first")
        if not abs(longitude) <= 360:
            raise DaycastError(f"the longitude {longitude:g} is not within 360 degrees")
        region = self.store.region
        if not (cell := region.cell_at(latitude, longitude)):
            place = f"latitude {latitude:g}, longitude {longitude:g}"
            raise DaycastError(f"{place} is outside the region, {region}{likely_slip(latitude, longitude)}")
        return Place(name, latitude, longitude, *cell)

    def _station(self, text: str, name: str) -> Place:
        station = next((each for each in (text.upper(), f"K{text.upper()}") if each in self._stations.index), None)
        if station is None:
            nearest = nearest_names(text, self._stations.index)
            hint = f"did you mean {' or '.join(nearest)}?" if nearest else "give a latitude and a longitude"
            raise DaycastError(f"no station {text!r:.60} reported in the store's newest {_STATION_DAYS} days; {hint}")
        return self._at(name, *map(str, self._stations.loc[station]))

    @cached_property
    def _stations(self) -> pd.DataFrame:
        frames = Frames(self.store.storage)
        days = frames.days("stations")[-_STATION_DAYS:]
        reports = as_frame(read_reports(frames, parse_time(days[0]) if days else None))
        return reports.drop_duplicates("station", keep="last").set_index("station")[["latitude", "longitude"]]


def _check_count(count: int, source: object) -> None:
    if not 0 < count <= MOST_PLACES:
        raise DaycastError(
            f"{source} has {'too many' if count else 'no'} places; it may have from 1 to {MOST_PLACES:,}"
        )


def _degrees(what: str, text: str, sides: str) -> float:
    """`sides` are the letters of the positive and the negative half of the globe."""
    # Degrees never reach a thousand, so a comma can only be a decimal mark.
    plain = text.replace(",", ".").replace("\N{MINUS SIGN}", "-").upper()
    match = _DEGREES.fullmatch(plain) if len(plain) < 40 else None
    if not match or (match[2] and (match[2] not in sides or plain[0] == "-")):
        raise DaycastError(f"the {what} {text!r:.60} is not a plain number of degrees")
    return -float(match[1]) if match[2] == sides[1] else float(match[1])
