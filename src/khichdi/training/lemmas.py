"""Building the lemma table, from the sources or from a user's trees."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from pathlib import Path

from khichdi.doc import Token
from khichdi.grammar.auxiliaries import auxiliary_lemma
from khichdi.grammar.lemmas import (
    ANY_LANGUAGE,
    AS_TYPED,
    LEMMAS_FILE,
    LONGEST_SUFFIX,
    NOT_PERFECTIVE,
    PERFECTIVE,
    Edit,
    Entry,
    LemmaTable,
    Rule,
    is_own_lemma,
    read_tables,
    spelled_like,
)
from khichdi.grammar.paradigms import INFINITIVE, spelling_key, verb_forms
from khichdi.languages import ENGLISH, HINDI, MIXED
from khichdi.storage.folder import ModelFolder
from khichdi.text.scripts import canonical, has_devanagari
from khichdi.training.data import inflections
from khichdi.training.data.inflections import Inflection
from khichdi.training.data.morphology import convert_morphology
from khichdi.training.data.sources import Sources
from khichdi.training.data.treebanks import read_treebank
from khichdi.training.data.word_lists import corpus_forms, own_forms

# Each of these is two words, which only a nukta or a chandrabindu tells apart.
_MINIMAL_PAIRS = "राज सजा जमाना जाती जाया जंग जात बाजी खाना फन खुदाई जरा तेज हंस".split()
_SURE, _FROM_A_PARADIGM, _BY_ASPECT, _EITHER = 0.99, 0.95, 0.9, 0.5
# Features decide a word's lemma if they did so this often. A suffix has rules if this many words end in it.
_ENOUGH_USES, _ENOUGH_WORDS = 3, 2
_MOST_RULES, _RAREST_RULE = 5, 0.003
# An English word joins the vocabulary if this many different lines have it.
_ENOUGH_LINES = 8


def write_lemmas(sources: Sources, folder_path: Path) -> None:
    """Write the shipped models' table, from whichever of its sources are listed."""
    _write({HINDI.tag: _hindi_table(sources), ENGLISH.tag: _english_table(sources)}, folder_path)


def teach_lemmas(trees: Iterable[Sequence[Token]], base: ModelFolder | None, folder_path: Path) -> bool:
    """Write the base model's table, if it has one, with the trees' lemmas in place of its own.

    Returns whether there was a table to write. Rules are learned only for tags that have none.
    """
    tables = read_tables(base) if base and LEMMAS_FILE in base.manifest["files"] else {}
    by_language = defaultdict(list)
    for token in _teaching(chain.from_iterable(trees)):
        by_language[_language(token, tables)].append(token)
    for language, tokens in by_language.items():
        table, taught = tables.setdefault(language, LemmaTable()), _learn(tokens)
        for word, entry in taught.words.items():
            old = table.words.get(word, {})
            table.words[word] = entry | {tag: old[tag] for tag in old if tag.partition("|")[0] not in entry}
        table.rules = taught.rules | table.rules
        for token in tokens:
            table.spellings.pop(spelling_key(token.lemma or ""), None)
        table.spellings |= taught.spellings
    if tables:
        _write(tables, folder_path)
    return bool(tables)


def _language(token: Token, tables: Mapping[str, LemmaTable]) -> str:
    if token.lang:
        return HINDI.tag if token.lang == MIXED else token.lang
    by_script = HINDI.tag if has_devanagari(token.norm or token.form) else ENGLISH.tag
    return by_script if by_script in tables else ANY_LANGUAGE


def _write(tables: Mapping[str, LemmaTable], folder_path: Path) -> None:
    stored = {language: table.to_json() for language, table in tables.items()}
    text = json.dumps(stored, ensure_ascii=False, separators=(",", ":"))
    (folder_path / LEMMAS_FILE).write_text(text, "utf-8")


def _hindi_table(sources: Sources) -> LemmaTable:
    tokens = _treebank_words(sources, "hdtb", HINDI.tag) or _treebank_words(sources, "pud", HINDI.tag)
    standard = _standard_words(sources)
    counts = inflections.keyed((word, round(float(count))) for word, count in sources.rows("hi-words"))
    counts += inflections.keyed(standard.items())
    verbs = [lemma.split()[-1] for _, lemma, _ in sources.rows("unimorph")]
    uses = Counter(token.lemma or "" for token in tokens if token.upos == "VERB")
    verbs += [verb for verb, count in uses.items() if count >= _ENOUGH_USES and verb.endswith(INFINITIVE)]
    made = list(inflections.hindi_inflections({w: n for w, n in counts.items() if has_devanagari(w)}, verbs))
    table = _learn(_fitting_paradigms(tokens, made), made)
    _tell_stems_from_perfectives(table, made)
    pronouns = list(inflections.hindi_pronouns())
    _settle(table, [*pronouns, *inflections.hindi_invariables()])
    table.spellings |= _standard_spellings(table, standard, [lemma for _, _, lemma in pronouns])
    table.spellings = {key: word for key, word in table.spellings.items() if key != word}
    return table


def _english_table(sources: Sources) -> LemmaTable:
    lines = {frozenset(filter(str.isalpha, line.lower().split())) for line in sources.lines("text-en")}
    counts = Counter(chain.from_iterable(lines))
    common = {word: count for word, count in counts.items() if count >= _ENOUGH_LINES and word.isascii()}
    made = [*inflections.english_irregulars(), *inflections.english_inflections(common)]
    return _learn(_treebank_words(sources, "ewt", ENGLISH.tag), made)


def _fitting_paradigms(tokens: list[Token], made: list[Inflection]) -> list[Token]:
    """Without the verbs whose lemma has no such form, while another does: HDTB has करना for करवाने."""
    verbs = defaultdict(set)
    for form, upos, lemma in made:
        verbs[form, upos].add(lemma)

    def fits(token: Token) -> bool:
        lemmas = token.upos == "VERB" and verbs.get((spelling_key(token.form), "VERB"))
        return not lemmas or spelling_key(token.lemma or "") in {*lemmas, "होना"}

    return list(filter(fits, tokens))


def _tell_stems_from_perfectives(table: LemmaTable, made: list[Inflection]) -> None:
    verbs = {lemma for _, upos, lemma in made if upos == "VERB"}
    for causative in sorted(verbs):
        form = causative.removesuffix(INFINITIVE)
        plain = form.removesuffix("ा") + INFINITIVE
        if len(form) > 2 and plain != causative and plain in verbs and form in verb_forms(plain):
            usual = _edit(form, spelling_key(table.lemma(form, "VERB")[0]), _EITHER)
            entry = table.words.setdefault(form, {})
            entry.setdefault("VERB", usual)
            entry[f"VERB|{PERFECTIVE}"] = _edit(form, plain, _BY_ASPECT)
            entry[f"VERB|{NOT_PERFECTIVE}"] = _edit(form, causative, _BY_ASPECT)


def _settle(table: LemmaTable, settled: Iterable[Inflection]) -> None:
    for form, upos, lemma in settled:
        key = spelling_key(form)
        table.words.setdefault(key, {})[upos] = _edit(key, spelling_key(lemma), _SURE)


def _treebank_words(sources: Sources, role: str, language: str) -> list[Token]:
    """The validator's list settles the lemmas of auxiliaries, so they teach only as verbs."""
    trees = read_treebank(sources, role) if sources.of(role) else []
    spelled = ([token for token in tree if "Typo=Yes" not in (token.feats or "")] for tree in trees)
    tokens = _teaching(token for tree in spelled for token in convert_morphology(tree, role))
    return [
        token._replace(upos="VERB") if token.upos == "AUX" else token
        for token in tokens
        if token.upos != "AUX" or not auxiliary_lemma(token.form, language) or token.lemma == "जाना"
    ]


def _teaching(tokens: Iterable[Token]) -> list[Token]:
    return [
        token._replace(lemma=canonical(token.lemma))
        for token in tokens
        if token.lemma and " " not in (token.norm or token.form) and not is_own_lemma(token.upos, token.lang)
    ]


def _standard_words(sources: Sources) -> Counter[str]:
    """The Hindi words that the normaliser writes, with rough counts."""
    readings, counts = corpus_forms(sources)
    words: Counter[str] = Counter()
    for form, listed in chain(readings.items(), own_forms().items()):
        for rank, reading in enumerate(listed):
            if not reading.mark and has_devanagari(reading.text):
                words.update(dict.fromkeys(reading.text.split(), 1 if rank else counts.get(form, 1)))
    return words


def _standard_spellings(table: LemmaTable, standard: Mapping[str, int], settled: list[str]) -> dict[str, str]:
    """A lemma is spelled as the normaliser spells it or, failing that, its forms: मँगाया gives मँगाना."""
    own: dict[str, Counter[str]] = defaultdict(Counter)
    of_forms: dict[str, Counter[str]] = defaultdict(Counter)
    for word, count in standard.items():
        own[spelling_key(word)][word] += count
        for upos in ("VERB", "NOUN", "ADJ"):
            lemma = spelling_key(table.lemma(word, upos)[0])
            if upos in table.words.get(lemma, ()):
                of_forms[lemma][spelled_like(lemma, word)] += count
    spellings = {key: _commonest(votes) for key, votes in (of_forms | own).items()}
    return (
        spellings
        | {spelling_key(lemma): lemma for lemma in settled}
        | dict.fromkeys(_MINIMAL_PAIRS, AS_TYPED)
    )


def _learn(tokens: Sequence[Token], made: Sequence[Inflection] = ()) -> LemmaTable:
    """A table of the tokens. What paradigms `made` teaches the rules, and is listed where they need that."""
    uses: dict[str, dict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    alike = Counter((t.norm or t.form, t.upos or "", t.feats, t.lemma or "") for t in tokens)
    for (word, upos, feats, lemma), count in alike.items():
        spellings[spelling_key(lemma)][lemma] += count
        for tag in (upos, f"{upos}|{feats}"):
            uses[spelling_key(word)][tag][spelling_key(lemma)] += count
    known = {
        (word, tag): _commonest(lemmas)
        for word, by_tag in uses.items()
        for tag, lemmas in by_tag.items()
        if "|" not in tag
    }
    for form, upos, lemma in made:
        known.setdefault((form, upos), lemma)
    table = LemmaTable(
        {word: _entry(word, by_tag) for word, by_tag in uses.items()},
        _rules(known),
        {key: word for key, votes in spellings.items() if (word := _commonest(votes)) != key},
    )

    def add(word: str, upos: str, lemma: str) -> None:
        table.words.setdefault(word, {}).setdefault(upos, _edit(word, lemma, _FROM_A_PARADIGM))

    for (_, upos), lemma in known.items():
        if " " not in lemma:
            add(lemma, upos, known.get((lemma, upos), lemma))
    for (word, upos), lemma in known.items():
        if spelling_key(table.lemma(word, upos)[0]) != lemma:
            add(word, upos, lemma)
    return table


def _entry(word: str, by_tag: Mapping[str, Counter[str]]) -> Entry:
    entry = {}
    for tag, lemmas in sorted(by_tag.items(), key=lambda item: ("|" in item[0], -item[1].total())):
        lemma, upos = _commonest(lemmas), tag.partition("|")[0]
        if tag == upos or (lemmas[lemma] >= _ENOUGH_USES and lemma != _commonest(by_tag[upos])):
            # Few levels of probability let many words share an entry.
            share = lemmas[lemma] / lemmas.total()
            entry[tag] = _edit(word, lemma, _SURE if share > 0.95 else round(share, 1))
    return entry


def _rules(lemmas: Mapping[tuple[str, str], str]) -> dict[str, dict[str, list[Rule]]]:
    """For each tag and suffix, the changes of the words that end so, smoothed by its shorter suffix's."""
    counts: dict[tuple[str, str], Counter[tuple[str, str]]] = defaultdict(Counter)
    for (word, upos), lemma in lemmas.items():
        shared = _shared_letters(word, lemma)
        if shared and len(word) - shared <= LONGEST_SUFFIX:
            for start in range(max(1, len(word) - LONGEST_SUFFIX), len(word)):
                counts[upos, word[start:]][word[shared:], lemma[shared:]] += 1
    rules: dict[str, dict[str, list[Rule]]] = defaultdict(dict)
    for upos, suffix in sorted(counts, key=lambda key: (len(key[1]), key)):
        changes = counts[upos, suffix]
        if changes.total() < _ENOUGH_WORDS:
            continue
        shorter = (rules[upos].get(suffix[start:]) for start in range(1, len(suffix)))
        inherited = next(filter(None, shorter), [])
        # One word makes an exception, not a rule.
        weights = {change: float(count) for change, count in changes.items() if count >= _ENOUGH_WORDS}
        for removed, added, probability in inherited:
            weights[removed, added] = weights.get((removed, added), 0) + 2 * probability
        own = _likeliest(weights, suffix)
        if own and _differ(own, _likeliest({(r, a): p for r, a, p in inherited}, suffix)):
            rules[upos][suffix] = own
    return dict(rules)


def _likeliest(weights: Mapping[tuple[str, str], float], suffix: str) -> list[Rule]:
    """Of the changes that a word with this suffix could have, those that are worth trying."""
    possible = {c: weight for c, weight in weights.items() if suffix.endswith(c[0]) or c[0].endswith(suffix)}
    total = sum(possible.values())
    ranked = sorted(possible, key=lambda change: (-possible[change], change))[:_MOST_RULES]
    return [(*c, round(possible[c] / total, 3)) for c in ranked if possible[c] >= _RAREST_RULE * total]


def _differ(own: list[Rule], inherited: list[Rule]) -> bool:
    """Whether a longer suffix has another favourite, or a likely change that its shorter one lacks."""
    changes = [rule[:2] for rule in inherited]
    return changes[:1] != [own[0][:2]] or any(rule[:2] not in changes and rule[2] > 0.05 for rule in own)


def _edit(word: str, lemma: str, probability: float) -> Edit:
    shared = _shared_letters(word, lemma)
    return len(word) - shared, lemma[shared:], probability


def _shared_letters(word: str, lemma: str) -> int:
    pairs = enumerate(zip(word, lemma, strict=False))
    return next((place for place, (a, b) in pairs if a != b), min(len(word), len(lemma)))


def _commonest(counts: Counter[str]) -> str:
    return counts.most_common(1)[0][0]
