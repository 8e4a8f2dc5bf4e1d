#!/usr/bin/env python3
"""Makes further suites for the evaluation kit's scorer out of its buildings and night suites.

python3 bench/identify_suites.py DATA OUT

lone: each building stands alone, and each query is placed at its own. Unknown ones are placed at some other.
dark: the same, with every query at a twentieth or a fiftieth of its brightness.
cross: the buildings, with the night queries. None of those is known; one known query lets the scorer divide.
twenty: as many buildings as the i-SIFT paper has, with their queries and the unknown ones.
"""

import argparse
import csv
from pathlib import Path

import cv2

Rows = list[dict[str, str]]
DARKNESS = (20, 50)


def read(table: Path) -> Rows:
    with open(table, newline="") as file:
        return [row | {"image": str(table.parent.resolve() / row["image"])} for row in csv.DictReader(file)]


def write(folder: Path, catalog: Rows, queries: Rows) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in (("catalog.csv", catalog), ("queries.csv", queries)):
        with open(folder / name, "w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)


def darkened(query: dict[str, str], darkness: int, folder: Path) -> dict[str, str]:
    path, photo = folder.resolve() / Path(query["image"]).name, cv2.imread(query["image"])
    assert photo is not None
    cv2.imwrite(str(path), cv2.convertScaleAbs(photo, alpha=1 / darkness))
    return query | {"image": str(path)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds the buildings and night suites")
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    catalog, queries = (read(arguments.data / "buildings" / name) for name in ("catalog.csv", "queries.csv"))

    night = [query | {"accept": ""} for query in read(arguments.data / "night/queries.csv")]
    write(arguments.out / "cross", catalog, [queries[0], *night])

    known = [query for query in queries if query["accept"]][::4][:20]
    names = {query["accept"].split(";")[0] for query in known}
    unknown = [query for query in queries if not query["accept"]]
    write(arguments.out / "twenty", [row for row in catalog if row["landmark"] in names], known + unknown)

    places = {row["landmark"]: {"lat": f"{10 + number / 10:.1f}", "lon": "10"} for number, row in enumerate(catalog)}
    apart = [row | places[row["landmark"]] for row in catalog]
    placed = [
        query | places[query["accept"].split(";")[0] or catalog[number % len(catalog)]["landmark"]]
        for number, query in enumerate(queries)
    ]
    write(arguments.out / "lone", apart, placed)

    folder = arguments.out / "dark"
    folder.mkdir(exist_ok=True)
    write(folder, apart, [darkened(query, DARKNESS[number % 2], folder) for number, query in enumerate(placed)])


if __name__ == "__main__":
    main()
