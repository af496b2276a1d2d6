"""Import, labeling and export through the API of a real server, at overlap 3.

python -m benchmarks.speed [--items 100000]
"""

import argparse
from concurrent.futures import ThreadPoolExecutor

from benchmarks.live_site import PROJECT, seconds, site, summary

PEOPLE, EACH = 8, 200


def main(items):
    with site(PEOPLE) as live, ThreadPoolExecutor(PEOPLE) as pool:
        content = live.next_file(items)
        print(f"import: {seconds(lambda: live.wait(live.upload(content))):.1f} s")
        print(f"opening the round: {seconds(live.open_round):.1f} s")
        print(f"answer and next item: {summary(live.team[0].cycles(EACH))}")

        took = seconds(lambda: list(pool.map(lambda person: person.cycles(EACH), live.team)))
        print(f"answers a second, {PEOPLE} people: {PEOPLE * EACH / took:.0f}")

        exported = []
        took = seconds(lambda: exported.append(live.lead.get(PROJECT + "exports/items.jsonl")))
        assert exported[0].count(b"\n") == items
        print(f"export: {took:.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    main(parser.parse_args().items)
