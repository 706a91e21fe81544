"""How Rust crates are named."""

from compliance.ecosystems.base import LanguageEcosystem
from compliance.model.kinds import PackageKind


class CargoEcosystem(LanguageEcosystem):
    """The rules of Rust crates. A crate has no namespace."""

    def __init__(self) -> None:
        super().__init__(PackageKind.CARGO)
