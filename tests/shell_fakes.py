"""A pipeline for testing the shells: it finds sentences, and shows which script it was asked for."""

from itertools import pairwise

from fakes import FakeStage

from khichdi import Pipeline


class SplittingStage(FakeStage):
    """Starts a sentence at each "phir"."""

    finds_sentences = True

    def __call__(self, batch, wanted):
        if batch.passages is not None:
            batch.bounds = sorted(
                {*batch.bounds, *(i for i, form in enumerate(batch.forms) if form == "phir")}
            )
            batch.start_confidence = [0.8 for _ in pairwise(batch.bounds)]
        super().__call__(batch, wanted)


class ScriptedPipeline(Pipeline):
    """In any script but mixed, a norm is the script's name."""

    def __init__(self, stages=None, lexicon=None):
        super().__init__(stages or [SplittingStage()], lexicon)

    def __reduce__(self):
        return ScriptedPipeline, (self.stages, self.lexicon)

    def pipe(self, texts, *, script="mixed"):
        return (in_script(doc, script) for doc in super().pipe(texts))

    def annotate(self, docs, *, script="mixed"):
        return (in_script(doc, script) for doc in super().annotate(docs))


def in_script(doc, script):
    if script != "mixed":
        for sentence in doc.sentences:
            sentence.tokens = [token._replace(norm=script) for token in sentence.tokens]
    return doc
