"""A store's station reports as a pandas DataFrame."""

from datetime import datetime, timedelta
from pathlib import Path

import pandas as pd

from daycast_core.errors import DaycastError
from daycast_core.frames.reader import Frames
from daycast_core.reports.reader import REPORT_COLUMNS, as_frame, read_reports
from daycast_core.store import open_store
from daycast_core.tables.stations import TABLE
from daycast_core.times import format_time, parse_time


def open_reports(
    store: str | Path, start: str | datetime | None = None, end: str | datetime | None = None
) -> pd.DataFrame:
    """Station reports from `start` up to, but not including, `end`: one row for each station and time.

    The columns are `station`, `time`, `latitude`, `longitude`, `elevation` and the surface variables, which are
    NaN where unobserved. Times are UTC; `start` and `end` are too, unless they carry a zone.
    """
    first, stop = (None if time is None else parse_time(str(time)) for time in (start, end))
    if first and stop and first >= stop:
        raise DaycastError(f"start, {format_time(first)}, must come before end, {format_time(stop)}")
    frames = Frames(open_store(store).storage)
    if not frames.days(TABLE.name):
        raise DaycastError(f"{frames.storage.url()} has no station reports")
    reports = read_reports(frames, first, stop - timedelta(milliseconds=1) if stop else None)
    return as_frame(reports)[list(REPORT_COLUMNS)]
