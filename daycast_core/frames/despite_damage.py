"""Lets a reader go on without the stored parts that turn out to be damaged."""

from collections.abc import Callable

from daycast_core.frames.damage import DamagedPartError
from daycast_core.frames.part_id import PartId
from daycast_core.frames.reader import Frames


def despite_damage[T](frames: Frames, work: Callable[[Frames, list[str]], T]) -> T:
    """Starts the work again without each damaged part that it meets, and tells it their errors."""
    damage: dict[PartId, str] = {}
    while True:
        try:
            return work(frames, list(damage.values()))
        except DamagedPartError as error:
            if error.part in damage:
                raise
            damage[error.part] = str(error)
            frames = Frames(frames.storage, frozenset(damage))
