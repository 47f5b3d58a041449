"""A sweep on a local Ray against the same sweep in one process."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.measure import command, show


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plan")
    parser.add_argument("--keep", type=Path, help="a new folder for the two sweeps")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = options.keep or Path(scratch)
        single, _ = command("sweep", options.plan, "--out", home / "process")
        on_ray, _ = command("sweep", options.plan, "--out", home / "ray", "--engine", "ray")

        import headwise

        cells = [path.parent.name for path in home.glob("process/*__*/run.json")]
        words = same = 0
        for cell in cells:
            one, other = (headwise.load_result(home / engine / cell) for engine in ("process", "ray"))
            words += sum(each["words"] for each in one.run["inputs"].values())
            same += all(table.equals(other.tables[name]) for name, table in one.tables.items())
    show("one process", single, "s")
    show("Ray, from its start to its end", on_ray, "s")
    show("overhead", 100 * (on_ray / single - 1), "%", "under 15")
    show("rate on Ray", words / on_ray, "words/s")
    show(f"cells of {len(cells)} with exactly the same tables", same, "")


if __name__ == "__main__":
    main()
