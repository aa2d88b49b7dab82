"""benchmarks/hunt_wrong_writes.py, on fixed files so that the seed always draws the same edits."""

import subprocess
import sys

from helpers import ROOT, write_tree

SOURCES = {
    "oven.py": """\
import time


class Oven:
    def __init__(self, shelves):
        self.shelves = shelves
        self.trays = []

    def bake(self, tray, minutes):
        if len(self.trays) == self.shelves:
            raise ValueError("The oven is full.")
        self.trays.append(tray)
        try:
            time.sleep(minutes * 60)
        finally:
            self.trays.remove(tray)
        return tray
""",
    "stock.go": """\
package stock

import "errors"

// Take removes the order's items from the shelf.
func Take(shelf map[string]int, order []Item) error {
\tfor _, item := range order {
\t\tif shelf[item.Name] < item.Count {
\t\t\treturn errors.New("out of stock")
\t\t}
\t}

\tfor _, item := range order {
\t\tshelf[item.Name] -= item.Count
\t}
\treturn nil
}
""",
    "compose.yml": """\
services:
  shop:
    image: bakery/shop
    restart: always
    ports:
      - "8000:80"
    environment:
      DATABASE_HOST: database
      OPENING_HOUR: 6

  database:
    image: postgres
    restart: always
    volumes:
      - orders:/var/lib/postgresql/data

volumes:
  orders:
    driver: local
""",
}


def test_no_slip_ends_in_a_wrong_write_or_skip(tmp_path):
    folder, saved = write_tree(tmp_path, SOURCES), tmp_path / "wrong.jsonl"
    script = ROOT / "benchmarks" / "hunt_wrong_writes.py"
    command = [sys.executable, script, folder, "--tries", "1000", "--seed", "0", "--save", saved]

    run = subprocess.run(command, capture_output=True, text=True, check=False)

    assert not run.stderr
    assert saved.read_text(encoding="utf-8") == ""
    assert run.returncode == 0
    rows = [line.rsplit(maxsplit=4) for line in run.stdout.splitlines()[1:]]
    right = {slip: int(count) for slip, count, *_ in rows}
    assert right["none"] > 10
    assert sum(right.values()) > 100
