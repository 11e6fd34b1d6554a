"""The bodies of the service, as its OpenAPI description gives them."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, create_model

from khichdi.fields import ENTITY_TYPES, OUTPUTS, WITH_CONFIDENCE, Conventions, Script


class ParseRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    texts: list[str] = Field(examples=[["yaar kal ka match kisne dekha? it ws amazing"]], fail_fast=True)
    script: Script = Field(
        "mixed", description="How norms are written. mixed is Devanagari for Hindi, and Roman for English."
    )


_confidences: dict[str, Any] = dict.fromkeys(WITH_CONFIDENCE, (float | None, ...))
Confidence = create_model(
    "Confidence", __doc__="The probability that each decision is right.", **_confidences
)

_outputs: dict[str, Any] = {o.name: (o.type | None, Field(description=o.description)) for o in OUTPUTS}
Token = create_model(
    "Token",
    form=(str, ...),
    start=(int, Field(description="Offset into the text, in Unicode code points.")),
    end=(int, ...),
    **_outputs,
    confidence=(Confidence, ...),
)


class Sentence(BaseModel):
    tokens: list[Token]  # type: ignore[valid-type]
    confidence: float | None = Field(description="The probability that a sentence starts here.")


class Entity(BaseModel):
    text: str
    start: int
    end: int
    label: str = Field(description=f"{', '.join(ENTITY_TYPES)}.")


class Doc(BaseModel):
    text: str
    normalized: str = Field(description="The text with each token replaced by its norm.")
    language: str | None = Field(description="hi-en, hi, en or other; null with no words.")
    entities: list[Entity]
    sentences: list[Sentence]


class ParseResponse(BaseModel):
    docs: list[Doc] = Field(description="One for each text, in order.")


class Health(BaseModel):
    status: str
    waiting: int = Field(description="Requests in the queue.")
    model: str | None = Field(description="The model's name; null for a pipeline that was built by hand.")
    checksum: str | None = Field(description="Changes with the model's files and stages.")
    conventions: Conventions


class Problem(BaseModel):
    detail: str
