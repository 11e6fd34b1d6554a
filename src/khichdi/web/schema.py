"""The bodies of the service, as its OpenAPI description gives them."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, create_model

from khichdi.fields import OUTPUTS, WITH_CONFIDENCE


class ParseRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    texts: list[str] = Field(examples=[["yaar kal ka match kisne dekha? it ws amazing"]], fail_fast=True)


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
