"""The one reader of a store's frames: finds parts by listing, and chooses among them."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import cache, partial
from itertools import batched, chain, groupby
from operator import attrgetter
from threading import Condition

import numpy as np
from cachetools import LRUCache, cached
from jaxtyping import Float32

from daycast_core.frames.merge import merge_parts
from daycast_core.frames.part import Cutout, PartReader
from daycast_core.frames.part_id import DAY_NAME, FRAMES, PartId
from daycast_core.grid import Window
from daycast_core.look_ahead import concurrently
from daycast_core.products import held_variables, products_of
from daycast_core.storage import Storage
from daycast_core.times import DAY, parse_time
from daycast_core.variables import VARIABLES, Variable

_TIME = attrgetter("time")
# They wait in memory, compressed, and all of HRRR would be hundreds of megabytes.
_FIELDS_AT_ONCE = 32


class Frames:
    """Listings are kept, so one instance sees the store as it was when each day was first looked at."""

    def __init__(self, storage: Storage, left_out: frozenset[PartId] = frozenset()) -> None:
        self.storage, self.left_out = storage, left_out
        self._parts: dict[tuple[str, str], list[PartId]] = {}
        # With a condition, threads that want the same thing wait for one request.
        self.days = cached({}, condition=Condition())(self._list_days)
        self.parts_on = cached(self._parts, lambda *key: key, condition=Condition())(self._list_parts)
        """A source's parts on a day, in order of time."""
        self._open = cached(LRUCache(2048), condition=Condition())(lambda part: PartReader(storage, part))

    def __reduce__(self) -> tuple[type, tuple]:
        return Frames, (self.storage, self.left_out)

    def parts_by_day(self, source: str, first: datetime | None, last: datetime | None) -> list[list[PartId]]:
        """Of the stored days from that of `first` to that of `last`."""
        stored, first_day, last_day = self.days(source), f"{first:%F}" if first else "0", f"{last:%F}" if last else "9"
        days = stored[bisect_left(stored, first_day) : bisect_right(stored, last_day)]
        concurrently(self.storage, partial(self.parts_on, source), (d for d in days if (source, d) not in self._parts))
        return [self.parts_on(source, day) for day in days]

    def find_all(
        self,
        variable: Variable,
        first: datetime | None = None,
        last: datetime | None = None,
        allowed: Callable[[PartId], bool] = lambda part: True,
    ) -> dict[datetime, list[PartId]]:
        """The allowed parts, best first, at each time from `first` to `last` inclusive, in order of time."""
        rank, sources = _ranks(variable.name)
        parts = [
            part
            for source in sources
            for day in self.parts_by_day(source, first, last)
            for part in _between(day, first, last)
            if part.product in rank and variable.name in held_variables(part.product, part.holds) and allowed(part)
        ]
        parts.sort(key=lambda part: (part.time, rank[part.product], -part.recipe, part.variant, part.holds))
        return {time: list(same) for time, same in groupby(parts, _TIME)}

    def find(
        self,
        variable: Variable,
        first: datetime | None = None,
        last: datetime | None = None,
        allowed: Callable[[PartId], bool] = lambda part: True,
    ) -> dict[datetime, PartId]:
        """As `find_all`, but the best part alone, which is the whole of a radar frame."""
        return {time: parts[0] for time, parts in self.find_all(variable, first, last, allowed).items()}

    def newest_time(self, *variables: Variable) -> datetime | None:
        """Of any of them. Lists days from the newest back, and only as many as it must."""
        days = {day for variable in variables for source in _ranks(variable.name)[1] for day in self.days(source)}
        for day in map(parse_time, sorted(days, reverse=True)):
            if times := [time for each in variables for time in self.find_all(each, day, day + DAY - DAY.resolution)]:
                return max(times)
        return None

    def read(self, part: PartId | None, variable: Variable, km: int, window: Window) -> Float32[np.ndarray, "y x"]:
        """Physical values, NaN where unobserved. A frame with no part is unobserved everywhere."""
        if part is None:
            return np.full(window.shape(km), np.nan, np.float32)
        return self._open(part).read(variable, km, window)

    def read_merged(
        self, parts: Sequence[PartId], variable: Variable, km: int, window: Window
    ) -> Float32[np.ndarray, "y x"]:
        """The frame that one time's parts, best first, make together."""
        return next(self.read_fields({variable.name: parts}, km, window))

    def read_fields(
        self, parts: Mapping[str, Sequence[PartId]], km: int, window: Window
    ) -> Iterator[Float32[np.ndarray, "y x"]]:
        """`read_merged` of each variable, in order. Those in one part share their requests."""
        for names in batched(parts, _FIELDS_AT_ONCE):
            used = {name: parts[name][:1] if VARIABLES[name].merge == "best" else parts[name] for name in names}
            cutouts = self._cut_out(used, km, window)
            for name, own in used.items():
                variable, found = VARIABLES[name], [cutouts[part] for part in own]
                yield merge_parts(found, variable) if found else self.read(None, variable, km, window)

    def _cut_out(self, parts: Mapping[str, Sequence[PartId]], km: int, window: Window) -> dict[PartId, Cutout]:
        def cut_out(part: PartId) -> Cutout:
            return self._open(part).cut_out((name for name in parts if part in parts[name]), km, window)

        distinct = list(dict.fromkeys(chain.from_iterable(parts.values())))
        return dict(zip(distinct, concurrently(self.storage, cut_out, distinct), strict=True))

    def _list_days(self, source: str) -> list[str]:
        return list(filter(DAY_NAME.fullmatch, self.storage.children(f"{FRAMES}/{source}")))

    def _list_parts(self, source: str, day: str) -> list[PartId]:
        parts = (PartId.parse(day, name) for name in self._list_names(source, day))
        return [part for part in parts if part and not (self.left_out and part in self.left_out)]

    def _list_names(self, source: str, day: str) -> list[str]:
        return self.storage.children(f"{FRAMES}/{source}/{day}")


def _between(parts: list[PartId], first: datetime | None, last: datetime | None) -> list[PartId]:
    start = bisect_left(parts, first, key=_TIME) if first else 0
    return parts[start : bisect_right(parts, last, key=_TIME) if last else None]


@cache
def _ranks(variable: str) -> tuple[dict[str, int], set[str]]:
    """Of the products that hold a variable, with their sources."""
    products = products_of(VARIABLES[variable])
    return {product.name: number for number, product in enumerate(products)}, {product.source for product in products}
