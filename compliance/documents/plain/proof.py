"""How sure it is that a source belongs to a binary."""

from enum import StrEnum

from compliance.model.assessment import Correspondence
from compliance.model.kinds import Confidence, Tie


class Proof(StrEnum):
    """The answer for one source, from weakest to strongest."""

    STATED = "stated"
    CONTENT = "content"
    PROVEN = "proven"

    @property
    def label(self) -> str:
        """The answer in a word or three."""
        return _WORDS[self][0]

    @property
    def meaning(self) -> str:
        """What the answer rests on."""
        return _WORDS[self][1]


_WORDS = {
    Proof.STATED: (
        "Only stated",
        "The wheel or its publisher names this source, and no comparison confirms it.",
    ),
    Proof.CONTENT: ("Checked by content", "The binary's messages and symbols are in this source."),
    Proof.PROVEN: (
        "Proven",
        "The binary matches a file of a package, and this is that package's source.",
    ),
}


def proof_of(confidence: Confidence, correspondence: Correspondence | None) -> Proof:
    """Return how sure a source is, from how its origin is known and how it was tied to it."""
    tie = correspondence.tie if correspondence else None
    # Without a tie, as in older records, the source is that of the package which was traced.
    if confidence is Confidence.PROVEN and tie in (Tie.DISTRIBUTOR, None):
        return Proof.PROVEN
    return Proof.CONTENT if tie is Tie.CONTENT else Proof.STATED
