"""What is known of each source without reading a file: its variables, products, schedule and settings."""

from daycast_core.tables import goes, hrrr, mrms, stations, terrain

TABLES = {table.name: table for table in (mrms.TABLE, goes.TABLE, stations.TABLE, hrrr.TABLE, terrain.TABLE)}
FIELD_SOURCES = tuple(sorted(TABLES.keys() - {"mrms", "stations"}, key=lambda name: (not TABLES[name].timeless, name)))
"""Those whose newest frame is a model's input, standardised. Radar has a fixed scale, and stations have no grid."""
