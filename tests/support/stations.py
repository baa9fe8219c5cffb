"""A store that takes station text, and a stand-in for the Mesonet's archive."""

from collections import Counter
from itertools import count

from beam_jobs.ingest import Outcome, store_parts
from beam_jobs.sources.source import RawFile
from beam_jobs.sources.stations import SOURCE
from beam_jobs.sources.stations.archive import REPORTS_PATH, mirror_file
from daycast_core.config import Config
from daycast_core.frames.header import read_header
from daycast_core.frames.reader import Frames
from daycast_core.reports.reader import as_frame, read_reports
from daycast_core.store import configured_store
from daycast_core.times import MINUTE, parse_time
from tests.support.ingesting import context_of

TABLE = "station,lat,lon,elevation\nKDSM,41.53,-93.65,295\nKAMW,41.99,-93.62,283\nEGLL,51.48,-0.45,24\n"


class StationStore:
    """Its mirror is an empty folder unless `root` is given, so nothing is ever downloaded."""

    def __init__(self, folder, table=TABLE, region="conus", **settings):
        folder.mkdir(parents=True, exist_ok=True)
        self.store = configured_store(Config(store=str(folder / "store"), region=region), create=True)
        self.settings = {"sources": {"stations": {"root": str(folder / "mirror"), **settings}}}
        self._runs = count()
        if table:
            (folder / "table").write_text(table)
            self.settings["station_table"] = str(folder / "table")

    def context(self, reference=None, now=None):
        now = parse_time(now) if now else parse_time("2026-06-01") + next(self._runs) * MINUTE
        return context_of(self.store, reference and parse_time(reference), now, **self.settings)

    def ingest(self, content, reference="2019-07-01T12:00", now=None):
        data = content.encode() if isinstance(content, str) else content
        assert SOURCE.recognises(data)
        outcome = Outcome("file")
        store_parts(SOURCE, RawFile("file", data), self.context(reference, now), outcome)
        return outcome

    def backfill(self, slot, now=None):
        """The ids of the parts that the slot's reply gives."""
        context = self.context(now=now)
        return store_parts(SOURCE, SOURCE.fetch(slot, context), context, Outcome("slot"))

    def reports(self, *period, **options):
        return as_frame(read_reports(Frames(self.store.storage), *period, **options))

    def only(self):
        (report,) = self.reports().itertuples()
        return report

    def counts(self):
        frames = Frames(self.store.storage)
        parts = [part for day in frames.days("stations") for part in frames.parts_on("stations", day)]
        return sum((Counter(read_header(frames.storage, part).provenance["counts"]) for part in parts), Counter())


def serve_mesonet(noaa, folder, prefix=""):
    """Answers the archive's requests at `noaa.url + prefix`, from a folder that mirrors it."""

    def answer(query):
        start, end = (parse_time(query[name][0]) for name in ("sts", "ets"))
        file = folder / mirror_file(start)
        if not file.exists():
            return 200, f"station,valid,lon,lat,elevation,{','.join(query['data'])}\n"
        header, *rows = file.read_text().splitlines(keepends=True)
        return 200, header + "".join(row for row in rows if f"{start:%F %R}" <= row.split(",")[1] < f"{end:%F %R}")

    noaa.routes[f"{prefix}/{REPORTS_PATH}"] = answer
