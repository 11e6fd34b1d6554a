"""The speed of each script, and of indictrans: `python benchmarks/scripts.py POSTS`."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

from harness import command, count_words, fresh, read_posts, stretch

SCRIPTS = ("mixed", "roman", "devanagari")
TARGET = 0.7
PEER_POSTS = 200  # it did not finish the first 1,000 in Devanagari


def in_devanagari(posts: list[str], model: str) -> list[str]:
    """Devanagari text with as many unseen words as real posts have."""
    import khichdi

    return [doc.normalized for doc in khichdi.load(model).pipe(posts, fields=["norm"], script="devanagari")]


def indictrans(posts: list[str], source: str, target: str) -> float:
    from indictrans.utils.Transliterator import Transliterator

    transliterator = Transliterator(source=source, target=target, build_lookup=True)
    start = time.process_time()
    for post in posts:
        transliterator.transform(post)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("posts", type=Path, help="a folder of .txt or .txt.xz files, a post a line")
    parser.add_argument("--model", default="fast")
    parser.add_argument("--size", type=int, default=20_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--indictrans", action="store_true", help="time it too; it must be installed")
    arguments = parser.parse_args()
    roman = list(stretch(read_posts(arguments.posts), arguments.size))
    devanagari = fresh(in_devanagari, roman, arguments.model)

    print("| input | output | words a second | of the default's |\n|---|---|---|---|")
    for name, posts, direction in (
        ("Roman", roman, ("eng", "hin")),
        ("Devanagari", devanagari, ("hin", "eng")),
    ):
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "posts.txt")
            file.write_text("\n".join(posts) + "\n", "utf-8")
            parse = (
                sys.executable,
                "-m",
                "khichdi",
                "parse",
                file,
                "--model",
                arguments.model,
                "--to",
                "text",
            )
            runs = [[command(*parse, "--script", s).cpu for s in SCRIPTS] for _ in range(arguments.repeats)]
        seconds = dict(zip(SCRIPTS, map(min, zip(*runs, strict=True)), strict=True))
        for script in SCRIPTS:
            share = seconds["mixed"] / seconds[script]
            missed = "" if share >= TARGET else f", under the target of {TARGET:.0%}"
            print(
                f"| {name} | `{script}` | {count_words(posts) / seconds[script]:,.0f} | {share:.0%}{missed} |"
            )
        if arguments.indictrans:
            few = posts[:PEER_POSTS]
            print(f"| {name} | indictrans | {count_words(few) / fresh(indictrans, few, *direction):,.0f} | |")


if __name__ == "__main__":
    main()
