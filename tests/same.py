import numpy as np
import pandas as pd


def assert_same_result(one, other):
    assert list(one.tables) == list(other.tables)
    for name, table in one.tables.items():
        pd.testing.assert_frame_equal(other.tables[name], table, check_exact=True, obj=name)
    for name, array in one.arrays.items():
        np.testing.assert_array_equal(other.arrays[name], array)
