#!/usr/bin/env python3
"""Makes further suites for the evaluation kit's scorer out of its buildings and night suites.

python3 bench/identify_suites.py DATA OUT

lone: each building stands alone, and each query is placed at its own. Unknown ones are placed at some other.
dark: the same, with every query at a twentieth or a fiftieth of its brightness.
cross: the buildings, with the night queries. None of those is known; one known query lets the scorer divide.
twenty: as many buildings as the i-SIFT paper has, with their queries and the unknown ones.
"""

import argparse
from pathlib import Path

import cv2

from suite_tables import Rows, read, write

DARKNESS = (20, 50)


def read_located(table: Path) -> Rows:
    return [row | {"image": str(table.parent.resolve() / row["image"])} for row in read(table)]


def write_suite(folder: Path, catalog: Rows, queries: Rows) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    write(folder / "catalog.csv", catalog)
    write(folder / "queries.csv", queries)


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
    catalog, queries = (read_located(arguments.data / "buildings" / name) for name in ("catalog.csv", "queries.csv"))

    night = [query | {"accept": ""} for query in read_located(arguments.data / "night/queries.csv")]
    write_suite(arguments.out / "cross", catalog, [queries[0], *night])

    known = [query for query in queries if query["accept"]][::4][:20]
    names = {query["accept"].split(";")[0] for query in known}
    unknown = [query for query in queries if not query["accept"]]
    write_suite(arguments.out / "twenty", [row for row in catalog if row["landmark"] in names], known + unknown)

    places = {row["landmark"]: {"lat": f"{10 + number / 10:.1f}", "lon": "10"} for number, row in enumerate(catalog)}
    apart = [row | places[row["landmark"]] for row in catalog]
    placed = [
        query | places[query["accept"].split(";")[0] or catalog[number % len(catalog)]["landmark"]]
        for number, query in enumerate(queries)
    ]
    write_suite(arguments.out / "lone", apart, placed)

    folder = arguments.out / "dark"
    folder.mkdir(exist_ok=True)
    write_suite(folder, apart, [darkened(query, DARKNESS[number % 2], folder) for number, query in enumerate(placed)])


if __name__ == "__main__":
    main()
