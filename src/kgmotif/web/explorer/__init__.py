"""The pages that show why."""

from fastapi import APIRouter

router = APIRouter()
