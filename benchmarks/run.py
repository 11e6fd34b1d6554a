"""Time Khichdi beside spaCy's whole en_core_web_sm on the same posts, and print a Markdown table.

    python benchmarks/run.py POSTS                  the headline rows, on 2,000 and 12,000 posts
    python benchmarks/run.py POSTS pipe start soak  these rows
    python benchmarks/run.py POSTS all              every row
    python benchmarks/run.py POSTS formats --formats csv xlsx --format-posts 10000

It needs Linux, the dev extra and `python -m spacy download en_core_web_sm`.
Each measurement has a fresh process, so that caches are cold, and reads every token of the result.
Rows on one core are pinned to it and count CPU time. single, start, serve, jobs and spark count wall
time, and need a quiet machine. The exit status is 1 if a target is missed.
"""

import argparse
import os
import platform
import re
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from exports import CASES
from harness import CORES, read_posts
from rows import QUICK, ROWS, Bench

VERDICTS = {True: "yes", False: "NO", None: ""}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path, help="a folder of .txt or .txt.xz files with a post a line")
    parser.add_argument("rows", nargs="*", help=f"all, or any of: {', '.join(ROWS)}")
    parser.add_argument("--posts", type=int, default=2000, help="the smaller size (default: %(default)s)")
    parser.add_argument("--repeats", type=int, default=1, help="report the best of this many runs")
    parser.add_argument("--model", default="fast")
    parser.add_argument(
        "--memory-posts", type=int, default=100_000, help="the smaller size of the memory row"
    )
    parser.add_argument("--soak-seconds", type=float, default=60)
    parser.add_argument(
        "--formats", nargs="+", choices=CASES, default=list(CASES), help="for the formats row"
    )
    parser.add_argument("--format-posts", nargs="+", type=int, default=[10_000, 100_000], help="its sizes")
    options = parser.parse_intermixed_args()
    if unknown := set(options.rows) - {"all", *ROWS}:
        parser.error(f"no row is called {min(unknown)}")
    if not (posts := read_posts(options.folder)):
        parser.error(f"{options.folder} has no .txt or .txt.xz file with a post in it")
    rows = list(ROWS.values()) if "all" in options.rows else [ROWS[name] for name in options.rows] or QUICK

    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", CUDA_VISIBLE_DEVICES="")
    missed = False
    with TemporaryDirectory() as scratch:
        bench = Bench(
            posts,
            options.posts,
            options.model,
            options.repeats,
            options.memory_posts,
            options.soak_seconds,
            Path(scratch),
            options.formats,
            options.format_posts,
        )
        processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
        print(
            f"{bench.size:,} posts of {bench.words:,} words; best of {bench.repeats}; "
            f"{processor[1] if processor else platform.machine()}, {len(CORES)} cores; "
            f"Python {platform.python_version()}, "
            f"onnxruntime {version('onnxruntime')}, spaCy {version('spacy')}"
        )
        print("\n| what | measured | target | met |\n|---|---|---|---|", flush=True)
        for row in rows:
            for what, measured, target, met in row(bench):
                print(
                    f"| {what} | {measured} | {target} | {VERDICTS[met]} |",
                    flush=True,
                )
                missed |= met is False
    return missed


if __name__ == "__main__":
    raise SystemExit(main())
