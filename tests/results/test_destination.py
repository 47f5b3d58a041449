import pytest

import headwise
from headwise import HeadwiseError
from headwise.results import folder
from tests.results.records import record, value_in


def start_a_run(out, english):
    """Its model does not exist, so a refusal of `out` comes before any work."""
    headwise.heads("/no/such/model", english, out=out)


@pytest.mark.parametrize("name", ["", "tables", "tables/words.csv", "run.json", "report.html"])
def test_a_read_only_result_is_refused_before_the_work_even_for_root(name, tmp_path, english):
    out = tmp_path / "out"
    folder.save(record(1), out, {"report.html": "page"})
    (out / name).chmod(0o555)
    for change in lambda: start_a_run(out, english), lambda: folder.redraw(out, {"report.html": "another"}):
        with pytest.raises(HeadwiseError, match=f"{name or 'it'} is read-only"):
            change()
    assert value_in(out) == 1 and (out / "report.html").read_text() == "page"


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("loop", "link that points to itself"),
        ("loop/below", "link that points to itself"),
        ("x" * 256, "too long"),
        ("new/" + "é" * 128, "too long"),
        ("new/" + "x" * 256 + "/out", "too long"),
        ("x/" * 2100, "too long"),
        ("a\0b", "character that no path can"),
    ],
    ids=range(7),
)
def test_an_impossible_out_is_refused_with_its_cause(name, cause, tmp_path, english):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(HeadwiseError, match=cause):
        start_a_run(tmp_path / name, english)
    assert [path.name for path in tmp_path.iterdir()] == ["loop"]


def test_an_out_that_leaves_no_room_for_the_files_names_is_refused(tmp_path, english):
    room = 4080 - len(str(tmp_path))
    with pytest.raises(HeadwiseError, match="too long"):
        start_a_run(tmp_path.joinpath(*["x" * 199] * (room // 200), "y" * (room % 200)), english)


def test_the_longest_name_and_a_link_to_a_new_folder_can_be_saved_to_twice(tmp_path):
    (tmp_path / "link").symlink_to("far/away")
    for name in "x" * 255, "link":
        for value in 1, 2:
            folder.save(record(value), tmp_path / name, {})
    assert value_in(tmp_path / ("x" * 255)) == value_in(tmp_path / "far/away") == 2
