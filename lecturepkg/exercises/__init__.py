"""Checks for the answers to exercises. They serve every chapter.

A solution calls ``answer_key`` (in ``_key``) to print what it computed. The reader's edition of the
notebook carries that key, and calls ``check`` (in ``_check``) to compare an answer with it.
"""

from ._check import Verdict, check
from ._key import AnswerKey, answer_key

__all__ = ["AnswerKey", "Verdict", "answer_key", "check"]
