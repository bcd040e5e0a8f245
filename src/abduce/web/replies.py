"""Answers and refusals as strict JSON."""

from collections.abc import Mapping
from typing import Any

import msgspec
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from abduce.errors import AbduceError, Finding, ImpossibleEvidence, listing
from abduce.model.evidence import plain_findings


class Reply(JSONResponse):
    """Plain data at full precision. An infinite or undefined number is null."""

    def render(self, content: Any) -> bytes:
        return msgspec.json.encode(content)


class Refusal(BaseModel):
    """The body of every reply whose status is 4xx."""

    error: str = Field(description="The place, the cause and the likely mend.")
    clash: dict[str, str | list[str] | dict[str, float]] | None = Field(
        None, description="Findings that cannot all be true."
    )
    events: list[int] | None = Field(None, description="Their positions in the case, from 0.")


class Clash(ImpossibleEvidence):
    """Impossible findings, with their positions among a case's events."""

    def __init__(self, findings: Mapping[str, Finding], events: list[int]) -> None:
        super().__init__(findings)
        self.events = events


def refusal(status: int, error: str, headers: Any = None, **details: Any) -> Reply:
    # A message may quote what the client sent, and JSON can spell half of a surrogate pair.
    text = error.encode(errors="backslashreplace").decode()
    return Reply({"error": text, **details}, status, headers)


def explain_failures(app: FastAPI) -> None:
    """Make the app answer all bad input with a `Refusal`."""

    @app.exception_handler(AbduceError)
    async def unusable(request: Request, error: AbduceError) -> Reply:
        return refusal(422, str(error))

    @app.exception_handler(ImpossibleEvidence)
    async def impossible(request: Request, error: ImpossibleEvidence) -> Reply:
        events = error.events if isinstance(error, Clash) else None
        return refusal(422, str(error), clash=plain_findings(error.findings), events=events)

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> Reply:
        if isinstance(error.body, bytes):  # FastAPI parses a body only if it is declared as JSON.
            return refusal(415, "send the body with the header Content-Type: application/json")
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        return refusal(422, f"{listing(faults, most=3)}; /openapi.json describes the requests")

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Reply:
        return refusal(error.status_code, error.detail, headers=error.headers)
