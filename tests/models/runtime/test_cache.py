import numpy as np
import psutil
import pytest
from safetensors.numpy import load_file

from headwise.models.runtime.cache import CacheEntry, Shard, entries, remembered

ARRAYS = {
    "table": np.arange(12, dtype=np.float16).reshape(3, 4),
    "turned": np.arange(6, dtype=np.float16).reshape(2, 3).T,
    "flags": np.array([True, False]),
    "number": np.array(7),
    "nothing": np.zeros((0, 3), np.int16),
}


def written(arrays):
    entry = CacheEntry.of("key")
    with entry.filling("label"):
        return entry.write("shard", arrays, {"step": 3})


def test_a_shard_is_a_safetensors_file_that_gives_each_array_back():
    path = written(ARRAYS)
    assert load_file(path)["bool"].tolist() == [True, False]
    assert path.stat().st_mode == (path.parent / "label").stat().st_mode
    shard = Shard(path)
    assert (shard.about, shard.names) == ({"step": 3}, list(ARRAYS))
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(shard[name], array, strict=True)
        assert shard[name].flags.writeable


@pytest.mark.skipif(psutil.WINDOWS, reason="it counts file descriptors")
def test_arrays_in_use_hold_no_file_open():
    shard, before = Shard(written(ARRAYS)), psutil.Process().num_fds()
    held = [shard["table"] for _ in range(300)]
    assert psutil.Process().num_fds() <= before and held[-1][2, 3] == 11


def test_an_entry_of_unknown_files_is_listed_and_made_again():
    folder = CacheEntry.of("key").folder
    folder.mkdir(parents=True)
    (folder / "all.1c291ca3.shard").write_bytes(b'{"about": "old", "arrays": {}}\n')
    assert [entry.size() for entry in entries()] == [31]
    assert remembered("label", ["key"], lambda: ({}, "new"))[1] == "new"
