"""A tiny data folder with every role that the papers read, made from sentence patterns of our own."""

from itertools import product

PEOPLE = [
    ("boy", "ladka", "लड़का"),
    ("friend", "dost", "दोस्त"),
    ("brother", "bhai", "भाई"),
    ("king", "raja", "राजा"),
]
THINGS = [("house", "ghar", "घर"), ("water", "pani", "पानी"), ("work", "kaam", "काम"), ("tea", "chai", "चाय")]
VERBS = [("sees", "dekhta", "देखता"), ("brings", "lata", "लाता"), ("wants", "chahta", "चाहता")]
IS = ("is", "hai", "है")
WORDS = [*PEOPLE, *THINGS, *VERBS, IS]


def english(person, thing, verb):
    return [
        (person[0], "en", None, "NOUN", 2, "nsubj"),
        (verb[0], "en", None, "VERB", 0, "root"),
        ("the", "en", None, "DET", 4, "det"),
        (thing[0], "en", None, "NOUN", 2, "obj"),
        (".", "univ", None, "PUNCT", 2, "punct"),
    ]


def hindi(person, thing, verb):
    labels = [("NOUN", 3, "nsubj"), ("NOUN", 3, "obj"), ("VERB", 0, "root"), ("AUX", 3, "aux")]
    return [
        (word[2], "hi", None, *rest) for word, rest in zip((person, thing, verb, IS), labels, strict=True)
    ]


def mixed(person, thing, verb):
    """Its last relation is in neither monolingual treebank."""
    return [
        (person[1], "hi", person[2], "NOUN", 3, "nsubj"),
        (thing[0], "en", None, "NOUN", 3, "obj"),
        (verb[1], "hi", verb[2], "VERB", 0, "root"),
        ("hai", "hi", "है", "AUX", 3, "aux"),
        ("frnd", "en", "friend", "NOUN", 3, "vocative"),
    ]


def sentences(pattern):
    return [pattern(*words) for words in product(PEOPLE, THINGS, VERBS)]


def conllu(trees):
    return [
        f"{i}\t{form}\t_\t{upos}\t_\t_\t{head}\t{deprel}\t_\tCSID={lang}{f'|Norm={norm}' * bool(norm)}"
        + "\n" * (i == len(tree))
        for tree in trees
        for i, (form, lang, norm, upos, head, deprel) in enumerate(tree, 1)
    ]


def posts():
    """Two sentences each, the first of which starts with a name."""
    lines = []
    for first, second in zip(sentences(mixed), sentences(english), strict=True):
        named = conllu([[("ravi", "ne", None, *first[0][3:]), *first[1:]]])
        lines += ["# newdoc", f"{named[0]}|NER=B-PER|Devanagari=रवि", *named[1:], *conllu([second])]
    return lines


def write_data(folder):
    files = {
        ("icon", "train"): ["".join(f"{word[0]}\t{word[1]}\n" for word in tree) for tree in sentences(mixed)],
        ("posts", "train"): posts(),
        ("posts", "dev"): posts()[:22],
        ("forms", "train"): [f"{roman}\t5\t{devanagari}" for _, roman, devanagari in WORDS],
        ("text-other", "train"): [f"el {word} es muy bonito" for word in ("perro", "gato", "libro")],
        ("word-pairs", "train"): [f"{roman}\t{devanagari}\t1" for _, roman, devanagari in WORDS],
        ("lexicon-en-hi", "train"): [f"{word[0]}\t{word[2]}\t1" for word in WORDS],
        ("lexicon-hi-en", "train"): [f"{word[2]}\t{word[0]}\t1" for word in WORDS],
    }
    for role, text, pattern in (("hiencs", "hinglish", mixed), ("hdtb", "hi", hindi), ("ewt", "en", english)):
        trees = sentences(pattern)
        files[role, "train"], files[role, "dev"] = conllu(trees[::2]), conllu(trees[1::8])
        files[f"text-{text}", "train"] = [" ".join(word[0] for word in tree) for tree in trees]
    folder.mkdir(parents=True, exist_ok=True)
    listing = ""
    for (role, split), lines in files.items():
        name = f"{role}.{split}.txt"
        (folder / name).write_text("\n".join(lines) + "\n", "utf-8")
        listing += f'[[source]]\npath = "{name}"\nrole = "{role}"\nsplit = "{split}"\n'
        listing += f'licence = "MIT"\nregister = "{"plain" if role == "text-hinglish" else "edited"}"\n'
    (folder / "sources.toml").write_text(listing, "utf-8")
    return folder
