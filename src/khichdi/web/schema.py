"""The bodies of the service, as its OpenAPI description gives them."""

from pydantic import BaseModel, ConfigDict, Field


class ParseRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    texts: list[str] = Field(examples=[["yaar kal ka match kisne dekha? it ws amazing"]], fail_fast=True)


class Confidence(BaseModel):
    """The probability that each decision is right."""

    lang: float | None
    norm: float | None
    upos: float | None
    head: float | None


class Token(BaseModel):
    form: str
    start: int = Field(description="Offset into the text, in Unicode code points.")
    end: int
    lang: str | None = Field(description="hi, en, ne (name), acro or univ.")
    norm: str | None = Field(description="Devanagari for Hindi, and standard spelling for English.")
    upos: str | None
    head: int | None = Field(description="Counts from 1 within the sentence; 0 is the root.")
    deprel: str | None
    confidence: Confidence


class Sentence(BaseModel):
    tokens: list[Token]


class Doc(BaseModel):
    text: str
    normalized: str
    sentences: list[Sentence]


class ParseResponse(BaseModel):
    docs: list[Doc] = Field(description="One for each text, in order.")


class Health(BaseModel):
    status: str
    waiting: int = Field(description="Requests in the queue.")


class Problem(BaseModel):
    detail: str
