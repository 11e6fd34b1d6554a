"""The rows of the speed table. Each yields its results, with the target where there is one."""

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

import service
import systems
from exports import CASES, export
from harness import CORES, KHICHDI, SHORT_POST, Cost, command, count_words, fresh, stretch

SPACY_BATCH_SIZES = (16, 64, 256)
ENCODER_BATCH_SIZES = (8, 32)
SHORT_WORDS = 15
# A sheet of tokens has over twenty cells a word, and its time is nearly all the library's.
FORMAT_GOALS = {"xlsx": 0.5, "tokens-xlsx": None}
# A sheet ends at about a million rows.
POSTS_IN_A_SHEET_OF_TOKENS = 30_000


class Result(NamedTuple):
    what: str
    measured: str
    target: str = ""
    met: bool | None = None


@dataclass
class Bench:
    everything: list[str]
    size: int
    model: str
    repeats: int
    memory_posts: int
    soak_seconds: float
    scratch: Path
    formats: list[str]
    format_posts: list[int]
    _pipe_seconds: dict[int, float] = field(default_factory=dict)

    @cached_property
    def posts(self) -> list[str]:
        return self.take(self.size)

    @property
    def sizes(self) -> tuple[int, int]:
        """Caches help more in a longer run, so the headline rows are measured at two sizes."""
        return self.size, 6 * self.size

    def take(self, size: int) -> list[str]:
        return list(stretch(self.everything, size))

    @cached_property
    def words(self) -> int:
        return count_words(self.posts)

    def pipe_seconds(self, size: int) -> float:
        """What `nlp.pipe` takes. It is measured once, for all the rows that are set beside it."""
        if size not in self._pipe_seconds:
            self._pipe_seconds[size] = self.best(systems.khichdi_pipe, self.take(size), self.model)
        return self._pipe_seconds[size]

    def best(self, function: Callable[..., float], *arguments: object, cores: int = 1) -> float:
        return min(fresh(function, *arguments, cores=cores) for _ in range(self.repeats))

    def run(self, *arguments: object, cores: int = 1) -> Cost:
        costs = [command(*arguments, cores=cores) for _ in range(self.repeats)]
        return Cost(*map(min, zip(*costs, strict=True)))

    def khichdi(self, *arguments: object, cores: int = 1) -> Cost:
        return self.run(KHICHDI, *arguments, "--model", self.model, cores=cores)

    def write(self, name: str, lines: Iterable[str]) -> Path:
        path = self.scratch / name
        with path.open("w", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in lines)
        return path

    def file(self, size: int) -> Path:
        return self.write(f"{size}.txt", stretch(self.everything, size))

    def beside_pipe(self, what: str, size: int, seconds: float, goal: float | None = 0.7) -> Result:
        share = self.pipe_seconds(size) / seconds
        speed = count_words(stretch(self.everything, size)) / seconds
        result = Result(f"{what}, {size:,} posts", f"{speed:,.0f} words/s, {share:.0%} of nlp.pipe")
        return result._replace(target=f">= {goal:.0%}", met=share >= goal) if goal else result

    def command_rows(self, *arguments: str, goal: float | None) -> Iterator[Result]:
        """Start-up is timed on one post, and left out as it is for `nlp.pipe`."""
        start_up = self.khichdi(*arguments, self.file(1)).cpu
        for size in self.sizes:
            seconds = self.khichdi(*arguments, self.file(size)).cpu
            result = self.beside_pipe(" ".join(arguments), size, seconds - start_up, goal)
            with_start_up = self.pipe_seconds(size) / seconds
            yield result._replace(measured=f"{result.measured}; {with_start_up:.0%} with start-up")


def _against(what: str, words: int, ours: float, peer: str, theirs: dict[int, float], goal: float) -> Result:
    batch_size = min(theirs, key=theirs.__getitem__)
    ratio = theirs[batch_size] / ours
    measured = (
        f"{words / ours:,.0f} words/s, {ratio:.2f}x {peer} "
        f"({words / theirs[batch_size]:,.0f} words/s in batches of {batch_size})"
    )
    return Result(what, measured, f">= {goal}x", ratio >= goal)


def pipe(bench: Bench) -> Iterator[Result]:
    batch_sizes: Iterable[int] = SPACY_BATCH_SIZES
    for size in bench.sizes:
        posts = bench.take(size)
        ours = bench.pipe_seconds(size)
        theirs = {n: bench.best(systems.spacy_pipe, posts, n) for n in batch_sizes}
        yield _against(f"nlp.pipe, {size:,} posts", count_words(posts), ours, "spaCy", theirs, 7)
        batch_sizes = [min(theirs, key=theirs.__getitem__)]  # the longer run tries only the best


def single(bench: Bench) -> Iterator[Result]:
    posts = [post for post in bench.everything if len(post.split()) <= SHORT_WORDS][:600]
    ours, theirs = (
        bench.best(systems.khichdi_single, posts, bench.model),
        bench.best(systems.spacy_single, posts),
    )
    measured = f"median {1000 * ours:.2f} ms (spaCy {1000 * theirs:.2f} ms)"
    yield Result("one short post, warm", measured, "faster", ours < theirs)


def start(bench: Bench) -> Iterator[Result]:
    ours = bench.khichdi("parse", "--text", SHORT_POST).wall
    theirs = bench.run(sys.executable, "-c", systems.LOAD_SPACY).wall
    measured = f"{ours:.2f} s (importing and loading spaCy {theirs:.2f} s)"
    yield Result("parse --text, start to exit", measured, "< 0.6 s", ours < 0.6)


def footprint(bench: Bench) -> Iterator[Result]:
    size = max(bench.sizes)
    peak = bench.khichdi("parse", "--to", "jsonl", bench.file(size)).peak_mb
    yield Result(f"peak memory, parse --to jsonl, {size:,} posts", f"{peak:.0f} MB", "< 400 MB", peak < 400)
    on_disk = fresh(systems.model_megabytes, bench.model)
    yield Result("the model's folder", f"{on_disk:.1f} MB", "< 40 MB", on_disk < 40)


def cli(bench: Bench) -> Iterator[Result]:
    for to in ("conllu", "jsonl"):
        yield from bench.command_rows("parse", "--to", to, goal=0.7)


def formats(bench: Bench) -> Iterator[Result]:
    """A file of each format through `parse`. Start-up is timed on one post, and left out as nlp.pipe's is."""
    for name in bench.formats:
        most = POSTS_IN_A_SHEET_OF_TOKENS if name == "tokens-xlsx" else max(bench.format_posts)
        start_up = _parse_export(bench, name, 1).cpu
        for size in sorted({min(size, most) for size in bench.format_posts}):
            cost = _parse_export(bench, name, size)
            result = bench.beside_pipe(name, size, cost.cpu - start_up, FORMAT_GOALS.get(name, 0.7))
            measured = f"{result.measured}; {start_up:.2f} s to start; {cost.peak_mb:.0f} MB"
            yield result._replace(measured=measured)


def _parse_export(bench: Bench, name: str, size: int) -> Cost:
    source, to, *options = CASES[name]
    path = bench.scratch / f"export-{size}.{source}"
    if not path.exists():
        fresh(export, path, bench.everything, size)  # a command's peak memory starts from this process's
    return bench.khichdi("parse", path, "--from", source, "-o", bench.scratch / f"out.{to}", *options)


def component(bench: Bench) -> Iterator[Result]:
    for size in bench.sizes:
        seconds = bench.best(systems.component_pipe, bench.take(size), bench.model)
        yield bench.beside_pipe("spaCy component", size, seconds)


def serve(bench: Bench) -> Iterator[Result]:
    for size in bench.sizes:
        wall, cpu = min(service.batch_load(bench.take(size), bench.model) for _ in range(bench.repeats))
        result = bench.beside_pipe("service, 4 clients sending 100 at a time", size, wall)
        yield result._replace(measured=f"{result.measured}; the server ran for {cpu / wall:.0%} of the time")
    for texts in (1, 5000):
        wait, cpu = service.beside_large(bench.everything, bench.model, texts)
        what = f"service, a short request beside {service.LARGE_CHARACTERS:,} characters in {texts:,} text(s)"
        yield Result(what, f"{wait:.2f} s at worst ({cpu:.2f} s of the server's CPU)", "< 0.3 s", wait < 0.3)


def no_trees(bench: Bench) -> Iterator[Result]:
    yield from bench.command_rows("filter", goal=None)
    yield from bench.command_rows("parse", "--to", "text", goal=None)


def jobs(bench: Bench) -> Iterator[Result]:
    path = bench.file(10 * bench.size)
    one, two = (bench.khichdi("parse", path, "--to", "conllu", "--jobs", n, cores=n).wall for n in (1, 2))
    measured = f"{one / two:.2f}x one job ({one:.1f} s and {two:.1f} s, start to exit)"
    yield Result(f"--jobs 2, {10 * bench.size:,} posts", measured, ">= 1.7x", one / two >= 1.7)


def memory(bench: Bench) -> Iterator[Result]:
    sizes = (bench.memory_posts, 10 * bench.memory_posts)
    small, large = (
        command(KHICHDI, "parse", bench.file(size), "--to", "jsonl", "--model", bench.model).peak_mb
        for size in sizes
    )
    measured = f"{small:.0f} MB at {sizes[0]:,} posts, {large:.0f} MB at {sizes[1]:,}"
    yield Result("peak memory", measured, "< 400 MB, within 5%", large < min(400, 1.05 * small))


def accurate(bench: Bench) -> Iterator[Result]:
    posts = bench.posts[: max(bench.size // 20, 1)]
    ours = bench.best(systems.khichdi_pipe, posts, "accurate")
    theirs = {size: bench.best(systems.plain_encoder, posts, size) for size in ENCODER_BATCH_SIZES}
    yield _against(f"accurate, {len(posts)} posts", count_words(posts), ours, "plain fp32", theirs, 2)


def _scaling(what: str, size: int, unit: str, seconds: Callable[[int], float]) -> Result:
    usual, large = seconds(size), seconds(10 * size)
    return Result(what, f"{usual:.2f} s for {size:,} {unit}, {large:.2f} s for {10 * size:,}")


def _posts_scaling(bench: Bench, *arguments: str) -> Result:
    return _scaling(
        " ".join(arguments), bench.size, "posts", lambda n: bench.khichdi(*arguments, bench.file(n)).cpu
    )


def stats(bench: Bench) -> Iterator[Result]:
    yield _posts_scaling(bench, "stats", "--to", "json")
    yield _posts_scaling(bench, "stats", "--to", "html")


def html(bench: Bench) -> Iterator[Result]:
    yield _posts_scaling(bench, "parse", "--to", "html")


def evaluate(bench: Bench) -> Iterator[Result]:
    def seconds(size: int) -> float:
        # Scoring costs the same whatever the trees are, so the model's own stand in for gold ones.
        gold = bench.scratch / f"{size}.conllu"
        command(KHICHDI, "parse", bench.file(size), "-o", gold, "--model", bench.model)
        return bench.khichdi("evaluate", gold).cpu

    yield _scaling("evaluate", bench.size, "posts", seconds)


def transliterate(bench: Bench) -> Iterator[Result]:
    words = (word for post in bench.everything for word in post.lower().split())
    distinct = [word for word in dict.fromkeys(words) if word.isascii() and word.isalpha()]

    def seconds(size: int) -> float:
        with bench.write("words.txt", distinct[:size]).open() as lines:
            return command(KHICHDI, "transliterate", "-", "--model", bench.model, stdin=lines).cpu

    yield _scaling("transliterate", min(bench.size, len(distinct) // 10), "distinct words", seconds)


def spark(bench: Bench) -> Iterator[Result]:
    @cache
    def seconds(size: int) -> float:
        posts = list(stretch(bench.everything, size))
        return bench.best(systems.spark_annotate, posts, bench.model, cores=len(CORES))

    yield _scaling("Spark, one worker", bench.size, "posts", seconds)
    yield bench.beside_pipe("Spark, one worker", 10 * bench.size, seconds(10 * bench.size))


def soak(bench: Bench) -> Iterator[Result]:
    outcomes, median, slowest, megabytes = service.soak(bench.posts, bench.model, bench.soak_seconds)
    counts = ", ".join(f"{outcomes[name]:,} {name}" for name in sorted({*outcomes, "wrong", "lost"}))
    measured = f"{counts}; median {median:.0f} ms, 99th centile {slowest:.0f} ms; {megabytes:.0f} MB"
    met = outcomes["right"] > 0 and outcomes["wrong"] + outcomes["lost"] == 0
    yield Result(f"service, 64 clients for {bench.soak_seconds:g} s", measured, "none wrong or lost", met)


QUICK = (pipe, single, start, footprint, cli, component, serve)
SLOW = (
    formats,
    no_trees,
    jobs,
    stats,
    html,
    evaluate,
    transliterate,
    spark,
    soak,
    accurate,
    memory,
)
ROWS = {row.__name__.replace("_", "-"): row for row in QUICK + SLOW}
