"""One published cycle's groups, as its metadata describes them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property, partial
from typing import Any

from daycast_core.archive.arrays import arrays_of
from daycast_core.archive.chunks import CycleArray, read_together
from daycast_core.archive.cycles import Archive, Cycle
from daycast_core.archive.metadata import ARCHIVE_FORMAT, GROUPS, Metadata, lead_axis
from daycast_core.errors import require_format
from daycast_core.look_ahead import concurrently

# These follow from the marker, the region and the leads, and would each cost a request.
_KNOWN = ("init_time", "lead_time", "valid_time", "x", "y", "latitude", "longitude", "spatial_ref")


@dataclass(frozen=True, eq=False)
class Group:
    archive: Archive
    init_time: datetime
    km: int
    attributes: dict[str, Any]
    leads: dict[str, list[int]]
    """Each variable's, in minutes."""
    arrays: dict[str, CycleArray]

    @cached_property
    def lead_axis(self) -> list[int]:
        return lead_axis(self.leads)

    @cached_property
    def axes(self) -> dict[str, tuple[Any, ...]]:
        """The labels of each dimension but the lead and the map."""
        labels = [array for array in self.arrays.values() if array.is_axis]
        found = read_together(self.archive, [array.reading() for array in labels])
        return {array.dims[0]: tuple(values.tolist()) for array, values in zip(labels, found, strict=True)}

    def array_in(self, init_time: datetime, name: str) -> CycleArray:
        """Of another cycle with the same schema, whose metadata then need not be read."""
        return replace(self.arrays[name], init_time=init_time)


def open_groups(archive: Archive, cycle: Cycle, root: Metadata | None = None) -> dict[str, Group]:
    """Those that the cycle has. `root` is its metadata, if the caller has read it."""
    require_format(archive.url(cycle.init_time), cycle.format, ARCHIVE_FORMAT)
    nodes = (root or archive.metadata(cycle.init_time))["consolidated_metadata"]["metadata"]
    return {name: _group(archive, cycle, name, nodes) for name in GROUPS if name in nodes}


def open_schemas(archive: Archive, cycles: Iterable[Cycle]) -> dict[str, dict[str, Group]]:
    """The groups of the last cycle of each schema, which describe the others too."""
    last = {cycle.schema: cycle for cycle in cycles}
    return dict(zip(last, concurrently(archive.storage, partial(open_groups, archive), last.values()), strict=True))


def _group(archive: Archive, cycle: Cycle, group: str, nodes: dict[str, Metadata]) -> Group:
    own = {path.removeprefix(f"{group}/"): node for path, node in nodes.items() if path.startswith(f"{group}/")}
    leads = {name: minutes for name, node in own.items() if (minutes := node["attributes"].get("lead_minutes"))}
    places = {lead: place for place, lead in enumerate(lead_axis(leads))}
    own_leads = {
        array.name: frozenset(map(places.__getitem__, leads[name])) for name in leads for array in arrays_of(name)
    }
    arrays = {
        name: CycleArray(archive, cycle.init_time, f"{group}/{name}", node, own_leads.get(name))
        for name, node in own.items()
        if name not in _KNOWN
    }
    return Group(archive, cycle.init_time, GROUPS[group], nodes[group]["attributes"], leads, arrays)
