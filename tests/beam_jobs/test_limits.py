"""What declares a huge size, or inflates without end, is refused in little time and memory."""

import gzip
import io
import os
import struct
import tracemalloc
import zlib

import netCDF4
import numpy as np
import pytest
import rasterio

from beam_jobs import grib, raw_files, remote
from beam_jobs.sources.stations import metar_text
from daycast_core.errors import BadFileError
from daycast_core.frames.gaps import GapError, Reason
from tests.support import hrrr_messages
from tests.support.fuzzing import guarded, in_a_fresh_process
from tests.support.goes_scans import write_scan
from tests.support.mrms_messages import SHAPE, mrms_message, showers
from tests.support.parsers import ingesting
from tests.support.stations import StationStore
from tests.support.terrain_files import write_geotiff, write_netcdf

MEMORY_BYTES, CPU_SECONDS = 256 * 2**20, 10


def endless_zeros(megabytes=4096):
    """A zlib stream, made by repeating one block."""
    deflating = zlib.compressobj()
    first, again = (deflating.compress(bytes(2**20)) + deflating.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + again * megabytes


def endless_gzip():
    return gzip.compress(bytes(2**22)) * 1024


def with_section(message, number, content):
    place = grib._sections(message)[number]
    body = (
        message[16 : place.start - 5] + struct.pack(">IB", len(content) + 5, number) + content + message[place.stop :]
    )
    return message[:8] + struct.pack(">Q", 16 + len(body)) + body


def png(width, height, stream, depth=16, colour=0):
    chunks = (b"IHDR" + struct.pack(">IIBB3x", width, height, depth, colour), b"IDAT" + stream, b"IEND")
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def huge_grid(message):
    grid = bytearray(message[grib._sections(message)[3]])
    grid[1:5], grid[25:33] = struct.pack(">I", 60_000**2), struct.pack(">II", 60_000, 60_000)
    return with_section(message, 3, grid)


def declaring(path, sizes, variable="elevation", **options):
    """A netCDF file with no values."""
    with netCDF4.Dataset(path, "w") as file:
        for name, size in sizes.items():
            file.createDimension(name, size)
            file.createVariable(name, "f4", name, zlib=True)
        file.createVariable(variable, "i2", tuple(sizes), zlib=True, **options)
    return path.read_bytes()


def huge_scan(folder):
    small = write_scan(folder, bands=[13], bounds=(41, 42, -95, -93))
    with netCDF4.Dataset(small) as scan:
        declaring(folder / "scan", {"y": 10**6, "x": 10**6}, "CMI_C13")
        with netCDF4.Dataset(folder / "scan", "a") as file:
            file.setncatts(scan.__dict__)
            file.createVariable("goes_imager_projection", "i4").setncatts(scan["goes_imager_projection"].__dict__)
    return (folder / "scan").read_bytes()


def with_endless_stream(data):
    """The file's last zlib stream, which is of noise, is overwritten by one of zeros that is as long."""
    start = max(data.rfind(header, 0, -500_000) for header in (b"\x78\x01\x00", b"\x78\x01\x01"))
    assert start > 0
    return data[:start] + endless_zeros()[:450_000] + data[start + 450_000 :]


def noise_in_netcdf(path):
    noise, axes = np.random.default_rng(0).integers(-(2**15), 2**15, (600, 600)), np.linspace(-1, 1, 600)
    with netCDF4.Dataset(path, "w") as file:
        for name, middle in {"lat": 41.5, "lon": -94}.items():
            file.createDimension(name, 600)
            file.createVariable(name, "f8", name)[:] = middle + axes
        file.createVariable("z", "i2", ("lat", "lon"), zlib=True, complevel=1, chunksizes=(600, 600))[:] = noise
    return path.read_bytes()


def endless_heap(path):
    data = bytearray(write_netcdf(path).read_bytes())
    first_object = data.index(b"GCOL") + 16
    data[first_object : first_object + 16] = bytes(16)
    return data


def endless_geotiff(path):
    """Its one strip is replaced, by its offset and size."""
    data = bytearray(write_geotiff(path, step=0.1, size=20, compress="deflate", blockysize=20).read_bytes())
    for tag, value in {273: len(data), 279: len(stream := endless_zeros())}.items():
        entry = data.rindex(struct.pack("<HHI", tag, 4, 1))
        data[entry + 8 : entry + 12] = struct.pack("<I", value)
    return data + stream


def sparse_geotiff(path, size, block):
    placed = {"crs": "EPSG:4326", "transform": rasterio.Affine(1e-4, 0, -95, 0, -1e-4, 42)}
    blocks = {"tiled": True, "blockxsize": block, "blockysize": block, "sparse_ok": True}
    rasterio.open(path, "w", "GTiff", size, size, 1, dtype="int16", **placed, **blocks).close()
    return path.read_bytes()


def verdicts(folder, url):
    scratch, rain, colour = folder / "scratch", mrms_message(showers()), mrms_message(showers(), bitsPerValue=24)
    files = {
        "endless gzip": endless_gzip(),
        "endless messages": gzip.compress(mrms_message(1) * 50_000),
        "huge MRMS grid": huge_grid(rain),
        "huge HRRR grid": huge_grid(hrrr_messages.message("elevation")),
        "huge PNG": with_section(rain, 7, png(10**5, 10**5, endless_zeros())),
        "huge colour PNG": with_section(colour, 7, png(10**5, 10**5, endless_zeros(), 8, 2)),
        "endless PNG": with_section(rain, 7, png(*SHAPE[::-1], endless_zeros())),
        "huge scan": huge_scan(folder),
        "huge netCDF": declaring(scratch, {"lat": 10**5, "lon": 10**5}),
        "countless netCDF dimensions": b"CDF\x01" + struct.pack(">3I", 0, 10, 2**26) + bytes(1000),
        "huge netCDF chunk": declaring(scratch, {"lat": 30_000, "lon": 30_000}, chunksizes=(30_000, 30_000)),
        "endless netCDF chunk": with_endless_stream(noise_in_netcdf(scratch)),
        "endless netCDF heap": endless_heap(scratch),
        "huge GeoTIFF": sparse_geotiff(scratch, 10**5, 4096),
        "huge GeoTIFF block": sparse_geotiff(scratch, 20_000, 16_384),
        "endless GeoTIFF": endless_geotiff(scratch),
    }
    ingest = ingesting(folder, "no table")
    for sound in (rain, write_netcdf(scratch).read_bytes()):  # Libraries and kernels load before the cap.
        ingest(sound)
    (download,) = guarded(remote.fetch, [url], MEMORY_BYTES, CPU_SECONDS)
    found = guarded(ingest, list(files.values()), MEMORY_BYTES, CPU_SECONDS)
    return dict(zip(files, found, strict=True)) | {"endless download": download}


def test_each_is_refused_under_a_memory_cap(tmp_path, noaa):
    noaa.routes["/endless"], noaa.headers = lambda query: (200, endless_gzip()), {"Content-Encoding": "gzip"}
    causes = {
        "endless download": "/endless: larger than the limit of 1024 MB",
        "endless gzip": "larger than the limit of 1024 MB",
        "endless messages": "more GRIB messages than the limit of 1,000",
        "huge MRMS grid": "a grid of 60000 by 60000 points",
        "huge HRRR grid": "a grid of 60000 by 60000 points",
        "huge PNG": "19200 values holds an image of 100000 by 100000",
        "huge colour PNG": "19200 values holds an image of 100000 by 100000",
        "endless PNG": "cannot be decoded",
        "huge scan": "its y axis has 1000000 pixels",
        "huge netCDF": "a grid of 100000 by 100000 points",
        "countless netCDF dimensions": "header does not add up",
        "huge netCDF chunk": "stored in blocks of 30000 by 30000 points",
        "endless netCDF chunk": "cannot be read as netCDF",
        "endless netCDF heap": "heaps do not add up",
        "huge GeoTIFF": "a grid of 100000 by 100000 points",
        "huge GeoTIFF block": "stored in blocks of 16384 by 16384 points",
    }
    found = in_a_fresh_process(verdicts, tmp_path, f"{noaa.url}/endless")
    assert found.pop("endless GeoTIFF") == ("read", ""), "no more is inflated than the strip has points"
    assert {name: why for name, (kind, why) in found.items() if kind != "refused" or causes[name] not in why} == {}


def test_a_huge_file_is_refused_unread_at_hand_and_in_a_mirror(tmp_path):
    (tmp_path / "huge").touch()
    os.truncate(tmp_path / "huge", 2**40)
    with pytest.raises(BadFileError, match="larger than the limit"):
        raw_files.read_raw(tmp_path / "huge")
    with pytest.raises(GapError, match="larger than the limit") as caught:
        remote.fetch(str(tmp_path / "huge"))
    assert (caught.value.reason, remote.fetch(str(tmp_path / "huge"), start=5, stop=8)) == (Reason.CORRUPT, bytes(3))


def test_a_large_gzip_within_the_limit_is_read_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(raw_files, "UNMEASURED_BYTES", 100)
    (tmp_path / "raw").write_bytes(gzip.compress(content := bytes(range(256))))
    assert raw_files.read_raw(tmp_path / "raw") == content


def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(BadFileError, match="not a regular file"):
        raw_files.read_raw(tmp_path / "pipe")


def test_metar_text_has_its_own_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(metar_text, "LARGEST_TEXT_BYTES", 2**20)
    with pytest.raises(BadFileError, match="at most 1 MB"):
        StationStore(tmp_path).ingest("KDSM 011154Z 21/19" + "\n" * 2**20)


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        ("<ListBucketResult><NextContinuationToken>a</NextContinuationToken></ListBucketResult>", "did not end"),
        ("<html><body>Sign in</body></html>", "its reply is 'html'"),
    ],
)
def test_an_endless_or_foreign_listing_is_a_failure(noaa, page, cause):
    noaa.routes["/"] = lambda query: (200, page)
    with pytest.raises(GapError, match=cause) as caught:
        remote.list_keys(noaa.url, "folder")
    assert caught.value.reason == Reason.FAILED


def test_unzipping_a_small_file_reserves_little():
    zipped = io.BytesIO(gzip.compress(b"rain" * 1000))
    tracemalloc.start()
    data = raw_files.unzipped(zipped)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert data == b"rain" * 1000
    assert peak_bytes < 4e6
